import { greeting } from "../dist/greeting.js";

console.log(greeting(120_000));
