package greeter;

import org.apache.commons.lang3.StringUtils;

public class Greeter {
  public static String greeting(String name) {
    return "Goodbye, " + StringUtils.capitalize(name);
  }
}
