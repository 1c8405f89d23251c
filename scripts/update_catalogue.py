"""Bring `locale/zh.po` in line with the source: add new messages, untranslated, and drop those that are gone."""

from pathlib import Path

from babel.messages import Catalog, extract, pofile

PACKAGE = Path(__file__).resolve().parents[1] / "src" / "clearwell"
CHINESE = PACKAGE / "locale" / "zh.po"


def messages_in_source():
    methods = [("**.py", "python"), ("**/templates/*.html", "jinja2")]
    found = extract.extract_from_dir(PACKAGE, methods, keywords={"_": None, "N_": None, "ngettext": (1, 2)})
    return list(dict.fromkeys(message for _file, _line, message, *_rest in found))


def read_catalogue():
    with CHINESE.open("rb") as file:
        return pofile.read_po(file)


if __name__ == "__main__":
    old = read_catalogue()
    new = Catalog("zh", project="Clearwell", header_comment="# Clearwell in Simplified Chinese.", fuzzy=False)
    for message in messages_in_source():
        new.add(message, known.string if (known := old.get(message)) else ("",) if isinstance(message, tuple) else "")
    with CHINESE.open("wb") as file:
        file.write(b'msgid ""\nmsgstr ""\n"Language: zh\\n"\n"Content-Type: text/plain; charset=utf-8\\n"\n')
        file.write(b'"Plural-Forms: nplurals=1; plural=0;\\n"\n\n')
        for message in new:
            message.flags.clear()
        pofile.write_po(file, new, width=None, omit_header=True, no_location=True, sort_output=True)
