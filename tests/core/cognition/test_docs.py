import ast
import re
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[3] / "docs" / "mind.md"
EXAMPLES = re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
async def test_an_example_on_the_page_runs(embedding, example):
    assert "assert" in example
    await eval(compile(example, PAGE.name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), {"vault": embedding.vault()})
