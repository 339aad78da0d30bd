"""GitHub needs a backslash before a bar in a table's code, which Python-Markdown would show."""

import re


def on_page_content(html: str, **_: object) -> str:
    return re.sub(r"<td.*?</td>", lambda cell: cell[0].replace(r"\|", "|"), html)
