import inflection


def greeting(name):
    return f"Goodbye, {inflection.titleize(name)}"


def main():
    print(greeting("ada_lovelace"))
