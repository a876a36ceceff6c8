from greeter import greeting


def test_greeting():
    assert greeting("ada_lovelace") == "Hello, Ada Lovelace"
