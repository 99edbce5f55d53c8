"""Corners of YAML, of JSON and of Kubernetes' streams: inputs, and material for mutations."""

HEAD = "apiVersion: example.com/v1\nkind: Thing\n"
ITEM = "{apiVersion: v1, kind: Thing}"
JSON = '{"apiVersion": "v1", "kind": "Thing", "v": 1}'

BREAKS = ["\r", "\r\n", "\r\r\n", "\x85", "\u2028", "\u2029"]


def table(text: str) -> list[str]:
    """Entries stand two or more spaces apart, and `⏎` is a line break."""
    entries = (entry for line in text.splitlines() for entry in line.split("  "))
    return [entry.strip().replace("⏎", "\n").replace("␣", " ") for entry in entries if entry]


SCALARS = table(r"""
    y  N  On  oN  off  ~  Null  nULL  <<  =  0644  0o7  0O7  08  0_8  0x1F  +0x_1  -0x1  0x  0x1p2
    0b11  0b-1  0b+1  -0b1  -0b-1  +-1  1_000  1__0_  _1  1e3  1e+  1.e2  1.  +.5  -.5e1  .e1  ._1
    .1_0  .1e1_0  1e999  1e-999  1e20  1e21  1e-7  -0  -0.0  1.10  .inf  -.INF  .NaN  +inf  +nan
    -Infinity  9223372036854775807  9223372036854775808  -9223372036854775808  16777217.0
    -9223372036854775809  18446744073709551616  0xffffffffffffffff  9007199254740993.0  1:30
    2001-01-01  2001-1-1T1:2:3Z  2001-01-01 1:02:03  2001-02-30  2000-2-29  1900-2-29  2001-13-1
    2001-01-01t10:00:00.5+01:00  2001-1-1T24:0:0Z  2001-1-1T1:2:3  2001-1-1␣␣1:2:3,5
    2001-1-1T1:2:60Z  2001-1-1T1:2:3+24:60  2001-1-1T1:2:3-25:00  2001-1-1T1:2:3.Z  2001-001-1
""")

TAGS = table(r"""
    !  !a  !!str  !!int  !!float  !!bool  !!null  !!binary  !!timestamp  !!merge  !!map  !!seq
    !!set  !<tag:yaml.org,2002:int>  !<!!int>  !<!>  !e!a  !!  !%41  !%ff  !!%69nt  !a,b  !a[b]
    ![  !![  !!str]
""")

ESCAPES = table(r"""
    \'  \\'  \\\'  \"  \/  \\/  \n  \0  \e  \N  \_  \L  \P  \␣  \q  \x41  \x85  \x4  \u00e9  \ud83d
    \ud83d\ude00  \ude00\ud83d  \U0001F600  \U00110000  \ue000  \⏎  ''
""")

BLOCK_HEADERS = table("|  >  |-  >-  |+  >+  |1  |2-  >-2  |0  |+-  |10  |#c  | #c  | a")

VALUES = table(r"""
    [a?b]  [?a]  [? a]  [?]  [?,a]  [? : a]  [a ? b]  {a?: b}  {?a: b}  {? a}  [http://x/y?z=1]
    [a:b]  [a:]  [:a]  [:]  [a: ]  [a :]  {a:b}  {a:}  {a:,b}  {"a":b}  {"a":}  {"a":,b:}  {:a}
    [a:[b]]  {a:[1]}  [::1]  [a::]  [a:?]  [a":,'b':,"c:,"]  [&a b,*a:]  [1:,0b:]  [a⏎ :]  a:,b
    [a#b]  [a #b⏎ ]  [#b⏎ ]  "a"#b  [a]#b  {a: b,}  [,]  [a,,b]  [-]  [- a]  [-a]  -  - a  ?  ? a
    ?a  :a  :  a: b  a:  @a  `a  %a  [!a,b]  [!a]  [!!str]  [!!str ]  [!!str]]  [!!str] ]  [!a, b]
    {!!str : a}  !!set {a}  !!omap [a: 1]  !!str {}  !!null {a: 1}  !!null ""  !!int "1"  ! "1"
    !!binary aGk=  !!binary aGk  !!binary aGl=  !!binary "aG k="  !!binary /w==  !!binary 4oI=
    !!binary aGk=aGk=  !!binary  &a.b 1  &a-b_ 1  &é 1  &a: 1  &a &b 1  & 1  &a  [&a,*a]  *a  &a?b
    {&a k: 1, *a: 2}  &a [*a]  [&a 1, &a 2, *a]  [&a [&a 1, *a], *a]  {a: &m <<, *m : {b: 1}}
    {<<: {a: 1}, a: 2}  {a: 2, <<: {a: 1}}  {<<: [{a: 1}, {a: 2}]}  {<<: ~}  {<<: []}
    {"<<": {a: 1}}  {! <<: {a: 1}}  {! "<<": {a: 1}}  {!!merge "<<": {a: 1}}  {!a <<: {a: 1}}
    {<<: [[{a: 1}]]}  {a: &a [{b: 1}], <<: *a}  {a: .inf, a: 1}  {a: 1, a: .inf}  {a: {~: 1}, a: 1}
    {<<: {a: .nan}, a: 1}  {a: {[]: 1}, a: 1}  {a: !!int x, a: 1}  {a: {<<: 1}, a: 1}
    {a: &a .inf, a: 1, b: *a}  {1: a, 0x1: b}  {1: a, "1": b}  {0.0: a, -0.0: b}  {{}: a}  {[]: a}
    a⏎...⏎w: b  a⏎... x  a⏎...⏎%YAML 1.1  a⏎%YAML 1.1  a⏎%YAML 1.123  a⏎%X  a⏎---⏎%YAML 1.1⏎---
    a⏎...⏎"  a⏎---x  a⏎----  a⏎--- x  "a⏎---⏎b"  "a⏎b"  [a,⏎b]  {a⏎: b}  {a:⏎b}  [a⏎]  []: a
    ⏎ []: a  ⏎ {}: a  ⏎ ? a⏎ : b  ⏎ ? |⏎␣␣a⏎ : b  ⏎- - a⏎␣␣- b  ⏎ a: 1⏎b  ⏎ : a
""")
VALUES += [
    *[
        "\ta",
        "a\t",
        "a\t#c",
        "\n\ta: b",
        "\n a:\tb",
        "\n -\ta",
        "\n a: b\n\t\n c: d",
        "[\ta,\n\tb]",
    ],
    *["\n a: b\n\t# c\n c: d", '"a\n\tb"', "a\n \tb", "a\n\tb", "|\n \ta", "|\n a\n\t\n b"],
    *["\ufeffa", "a\ufeffb", "a\n\ufeffw: b", "a\r\ufeffw: b", '"a\n\ufeffb"', "a\n\ufeff# c"],
    *['"\x7f"', "\x1b", "\x00", "\x9f", "\xa0a\xa0", "\ufffe", "\ufffd", "a\n...\n\x01"],
    *[f"\n {letter * count}: a" for letter in "ké" for count in (600, 1024, 1025)],
    *[f"a\n...\n{'a' * count}\x01" for count in (700, 2000)],
    *["[" * depth + "]" * depth for depth in (200, 300)],
]

# Each is tried before a document, after it, and between two.
SEPARATORS = table("""
    ---⏎  ---⏎---⏎  ---⏎---⏎---⏎  --- # c⏎  ---#c⏎  ---⏎---#c⏎  ---#c: 1⏎  ---  --- a⏎  ...⏎  ...
    ---⏎...⏎---⏎  ... # c⏎---⏎  # c⏎...⏎---⏎  ---⏎...⏎  ...⏎---⏎  %YAML 1.1⏎---⏎  %YAML 1.2⏎---⏎
    %TAG ! x⏎---⏎  null⏎---⏎  ~⏎---⏎  []⏎---⏎  {}⏎---⏎  a⏎---⏎  ""⏎---⏎  &a⏎  !t⏎  ␣---⏎
""")
SEPARATORS += [
    *["\ufeff", "\ufeff\ufeff", "\ufeff\ufeff\ufeff", "\ufeff---\n", "---\n\ufeff", "# c\n\ufeff"],
    *["---\t\n", "---\r", "---\r\n", "---\r\r\n", "--- #\rw: 1\n", "---\xa0\n", "--- #\x01\n"],
    *["---\x0c\n", "---\x85\n", "--- #\u2028w: 1\n", "\t\n", "# c\r---\r", "%YAML 1.1\r---\r"],
    *["%YAML 1.2\r---\r", "%TAG ! tag:yaml.org,2002:\r---\r", "---\n\t\n---\n"],
]

LISTS = [
    f"{head}\nitems: {items}\n"
    for head in ("apiVersion: v1\nkind: ConfigMapList", "kind: List", f"{HEAD}spec: 1", "a: 1")
    for items in (
        *["", "[]", "{}", "a", "[1]", "[null]", "[{data: {}}]", "[{kind: A}]", f"[{ITEM}, {ITEM}]"],
        *[f"[{{apiVersion: v1, kind: List, items: [{ITEM}]}}]", "[{apiVersion: a/b/c, kind: A}]"],
    )
]

IDENTITIES = [
    *(f"apiVersion: {version}\nkind: A\n" for version in table('a/b/c  a/  /v1  /  ""  1  ~  []')),
    *(f"apiVersion: v1\nkind: {kind}\n" for kind in table('""  1  ~  y  [A]')),
    *(f"{HEAD}metadata: {metadata}\n" for metadata in table("~  1  {name: 1}  {labels: {a: on}}")),
    f"{HEAD}metadata: {{namespace: ~}}\n",
    "apiVersion: a/b/c\nkind: List\nitems: []\n",
    "apiVersion: v1\nkind: 1\nitems: []\n",
    'apiVersion: v1\nkind: ""\nitems:\n',
    "apiVersion: v1\nKind: A\n",
]

JSON_VALUES = table(r"""
    1.0  -0  -0.0  1E3  1e999  1e-999  01  0x1  +1  .5  1.  9223372036854775808  NaN  True  'a'
    18446744073709551615  9007199254740993.0  {"a": 1, "a": 2}  {"a": 1e999, "a": 2}  [1,]
    {"<<": {"a": 1}}  {"a": {"b": 1}, "a": {"c": 2}}  1 /* c */  1 # c⏎  "a⏎b"
""")
JSON_VALUES += ['"\t"', '"\x7f\x85\u2028\ufeff\uffff"', *(f'"{escape}"' for escape in ESCAPES)]

JSON_TAILS = [
    *table(f"""
        ,  ⏎---⏎  ---⏎{ITEM}  ␣---⏎{ITEM}  ⏎{ITEM}  ␣{ITEM}  null  ⏎null⏎{JSON}  ⏎1  []  ⏎# c  #
        ␣#c⏎  ⏎~  :␣1  ⏎␣␣kind: A⏎apiVersion: v1
        ⏎#⏎  ⏎...⏎  ⏎---#c⏎{ITEM}  ⏎⏎---#c⏎{ITEM}  ⏎---⏎---#c⏎{ITEM}  ␣␣kind: A⏎apiVersion: v1
        ⏎␣␣kind: A⏎␣␣apiVersion: v1  nullnull  null{JSON}  ⏎nullable: 1⏎kind: A⏎apiVersion: v1
    """),
    *["", "\t\n---\n", "\x0c", "\xa0\n---\n", "\ufeff", f"\r\n---\r\n{JSON}", f"\t{ITEM}"],
]


def inputs() -> list[bytes]:
    values = [
        *VALUES,
        *SCALARS,
        *(f"{{{scalar}: a}}" for scalar in SCALARS),
        *(f"!!timestamp {scalar}" for scalar in SCALARS if scalar.startswith(("1900", "200"))),
        *(f"{tag} {value}" for tag in TAGS for value in ("", "1", "1.5", "y", "aGk=", "[a]")),
        *(f"{quote}a{escape}b{escape}{quote}" for escape in ESCAPES for quote in ("", "'", '"')),
        *(f"{header}\n\n  a\n   b\n\n  c\n\n" for header in BLOCK_HEADERS),
        *(
            text.replace("\n", end)
            for end in BREAKS
            for text in (
                "a\nw: b",
                "a\n b",
                '"a\n\n b\\\n c"',
                "|+\n a\n b\n",
                ">\n a\n b",
                "a #\nw:",
            )
        ),
    ]
    texts = [
        *(f"{HEAD}v: {value}\n" for value in values),
        *(f"{HEAD}v: {value}" for value in ("|\n a", "|+\n a\r", ">\n a\n ", "|")),
        *(HEAD + "v: ".ljust(length, "a") for length in (4095, 4096, 4097, 8192)),
        HEAD + "v: ".ljust(4095, "a") + "\r",
        *(text for it in SEPARATORS for text in (it + HEAD, HEAD + it, HEAD + it + HEAD)),
        *LISTS,
        *IDENTITIES,
        *(JSON.replace(": 1", f": {value}") for value in JSON_VALUES),
        *(JSON * count + tail for tail in JSON_TAILS for count in (1, 2)),
        *(lead + JSON * 2 for lead in (" " * 4095, " " * 4096, "\xa0", "\x0c", "\ufeff", "#\n")),
        *(lead + ITEM for lead in ("\t", "\xa0", "\x0c", "\t\n", "\n\t", "\x0c\n")),
        f"  {{a: 1}}: 1\n{HEAD}",
    ]
    encoded = [f"\ufeff{HEAD}v: é😀\r\n".encode(name) for name in ("utf-16-le", "utf-16-be")]
    broken = [f"{HEAD}v: é\n".encode("latin-1"), HEAD.encode("utf-16-le"), encoded[0][:-1]]
    return [text.encode() for text in texts] + encoded + broken
