"""The tools for context, causes, analogy, sleep and PsiLang."""

from cen_tools.tool import Tool

SLEEP = Tool(
    name="sleep_consolidate",
    title="Sleep",
    description="Check the backlog of turns for updates. It works for 25 seconds: call it again until `finished`.",
    method="sleep",
    idempotent=True,
)

TOOLS = (SLEEP,)
