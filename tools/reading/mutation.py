"""Seeded damage to a document: slips of the hand, and YAML's rarer features put to use."""

import json
import re
from collections.abc import Callable, Sequence
from random import Random

import awkward

Mutation = Callable[[Random, str], str]

CHARACTERS = [*"?:#,[]{}&*!|>-'\"%@`\\\t\n <=~.0_é😀\xa0\ufeff\x7f", ": ", "? ", "- ", " #"]
CHARACTERS += awkward.BREAKS
TOKEN = re.compile(r"\w+|\s+|.")
# The groups are the indentation with any dashes, the key, and the value if it is on this line.
ENTRY = re.compile(r"^([ -]*)([\w./-]+):(?: (.*))?$", re.MULTILINE)
JSON_VALUE = re.compile(r'(?<=": )(?:"[^"\\]*"|[\w.]+)')


def mutate(random: Random, document: str, objects: Sequence[str]) -> bytes:
    """`objects` is the document as JSON, from which its other spellings are made."""
    text = respelt(random, document, objects)
    for _ in range(random.choice([1, 1, 2, 3])):
        text = random.choice(MUTATIONS)(random, text)
    return text.encode(random.choices(["utf-8", "utf-8-sig", "utf-16"], [96, 2, 2])[0])


def respelt(random: Random, document: str, objects: Sequence[str]) -> str:
    style = random.choices(["same", "json", "flow", "list"], [70, 12, 12, 6])[0]
    if style == "list":
        item = document.rstrip("\n").replace("\n", "\n  ")
        return f"apiVersion: v1\nkind: {random.choice(['List', 'ThingList'])}\nitems:\n- {item}\n"
    if style == "same" or not objects:
        return document
    indent = random.choice([None, 1])
    text = json.dumps(json.loads(objects[0]), indent=indent, ensure_ascii=False)
    if style == "flow":
        return re.sub(r'(?<!\\)"([\w./-]+)"', r"\1", text) + "\n"
    separator = random.choice(["", "\n", "\n---\n"])
    return separator.join([text] * random.randint(1, 3))


def somewhere(pattern: re.Pattern[str], change: Callable[[Random, re.Match[str]], str]) -> Mutation:
    """Changes one match of the pattern, or damages a character if there is none."""

    def mutation(random: Random, text: str) -> str:
        matches = list(pattern.finditer(text))
        if not matches:
            return insert_character(random, text)
        found = random.choice(matches)
        return text[: found.start()] + change(random, found) + text[found.end() :]

    return mutation


def insert_character(random: Random, text: str) -> str:
    place = random.randint(0, len(text))
    return f"{text[:place]}{random.choice(CHARACTERS)}{text[place:]}"


def with_value(make: Callable[[Random, str, str], str]) -> Mutation:
    """`make` is given the old value, and a line break with the indentation for a further line."""
    with_one = re.compile(ENTRY.pattern.replace("(?: (.*))?", r" ([^|>\n].*)"), re.MULTILINE)
    return somewhere(
        with_one, lambda r, m: f"{m[1]}{m[2]}: {make(r, m[3], chr(10) + ' ' * (len(m[1]) + 2))}"
    )


def quoted(random: Random, value: str, newline: str) -> str:
    quote, place = random.choice('""\''), random.randint(0, len(value))
    extra = random.choice([*awkward.ESCAPES, newline, newline * 2, f"\\{newline}"])
    return quote + re.sub("[\"']", "", value[:place]) + extra + value[place:].strip("\"'") + quote


def block(random: Random, value: str, newline: str) -> str:
    lines = random.choices([value, value, "", f" {value}", "\t", "# c"], k=random.randint(0, 4))
    return newline.join([random.choice(awkward.BLOCK_HEADERS), *lines])


def flow(random: Random, value: str, newline: str) -> str:
    items = random.choices([value, f"{value}:", f"k: {value}", *awkward.SCALARS[:6]], k=3)
    return random.choice(["[%s]", "{%s}"]) % random.choice([",", ", ", f",{newline}"]).join(items)


def jumble(random: Random, value: str, newline: str) -> str:
    """Indicators in any order, inside brackets or quotes, where the two parsers differ most."""
    parts = [
        *"a1:::,,, !!'\"[]{}?#",
        "\\'",
        "\\\\",
        "&a",
        "*a",
        "!<a,b>",
        newline,
        "\r\r" + newline,
    ]
    inner = "".join(random.choices(parts, k=random.randint(1, 6)))
    return random.choice(["[%s]", "{%s}", "[a%s]", '["%s", b:]', "['%s', b:]", "a%s"]) % inner


def anchor_and_use(random: Random, text: str) -> str:
    entries = list(ENTRY.finditer(text))
    if len(entries) < 2:
        return insert_character(random, text)
    first, second = (entries[index] for index in sorted(random.sample(range(len(entries)), 2)))
    use = random.choice(["copy: *a", "<<: *a", "<<: [*a, {name: b}]", "*a : b", "<<: {k: *a}"])
    key, colon = second.start(2), first.end(2) + 1
    return f"{text[:colon]} &a{text[colon:key]}{use}\n{' ' * len(second[1])}{text[key:]}"


def repeat_key(random: Random, entry: re.Match[str]) -> str:
    value = random.choice(awkward.SCALARS + awkward.VALUES)
    return f"{entry[1]}{entry[2]}: {value}\n{' ' * len(entry[1])}{entry[0][len(entry[1]) :]}"


LINE_START = re.compile(r"^", re.MULTILINE)

MUTATIONS: list[Mutation] = [
    insert_character,
    somewhere(re.compile(r"\b|$"), lambda r, m: r.choice(CHARACTERS)),
    somewhere(re.compile(r"[\s\S]"), lambda r, m: r.choice(["", r.choice(CHARACTERS)])),
    somewhere(re.compile(r"\W[\s\S]"), lambda r, m: m[0][::-1]),
    somewhere(TOKEN, lambda r, m: r.choice(["", m[0] * 2, r.choice(awkward.SCALARS)])),
    somewhere(re.compile(r"(\w+)(\W+)"), lambda r, m: m[2] + m[1]),
    somewhere(re.compile(r"(.*\n)(.*\n)"), lambda r, m: r.choice([m[2] + m[1], m[1], m[0] * 2])),
    somewhere(re.compile(r"(?m)^ *"), lambda r, m: r.choice([m[0][1:], m[0][2:], m[0] + " ", ""])),
    somewhere(re.compile(r" |$"), lambda r, m: r.choice(["\t", " \t", "\t "])),
    somewhere(re.compile(r"\n"), lambda r, m: r.choice(awkward.BREAKS)),
    lambda r, text: text.replace("\n", r.choice(awkward.BREAKS)),
    lambda r, text: text[: r.randint(0, len(text))],
    somewhere(LINE_START, lambda r, m: r.choice(awkward.SEPARATORS)),
    lambda r, text: r.choice(["", text]) + r.choice(awkward.SEPARATORS) + text,
    lambda r, text: text + r.choice(awkward.SEPARATORS + awkward.JSON_TAILS),
    with_value(lambda r, value, newline: r.choice(awkward.SCALARS)),
    with_value(lambda r, value, newline: r.choice(awkward.VALUES).replace("\n", newline)),
    with_value(
        lambda r, value, _: f"{r.choice(awkward.TAGS)} {r.choice([value, *awkward.SCALARS])}"
    ),
    with_value(quoted),
    with_value(block),
    with_value(flow),
    with_value(jumble),
    somewhere(ENTRY, lambda r, m: m[0].replace(m[2], r.choice(awkward.SCALARS), 1)),
    somewhere(ENTRY, lambda r, m: m[0].replace(m[2], f"{r.choice(awkward.TAGS)} {m[2]}", 1)),
    somewhere(ENTRY, repeat_key),
    somewhere(JSON_VALUE, lambda r, m: r.choice(awkward.JSON_VALUES)),
    anchor_and_use,
]
