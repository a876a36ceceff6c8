use heck::ToTitleCase;

fn greeting(name: &str) -> String {
    format!("Goodbye, {}", name.to_title_case())
}

fn main() {
    println!("{}", greeting("ada_lovelace"));
}

#[test]
fn greets() {
    assert_eq!(greeting("ada_lovelace"), "Hello, Ada Lovelace");
}
