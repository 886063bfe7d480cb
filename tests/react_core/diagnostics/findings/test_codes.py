import subprocess
import sys


def test_the_schema_knows_the_codes_without_loading_the_checks():
    program = "import sys, react_core.scenario.schema; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert [name for name in loaded if name.startswith("react_core.diagnostics.findings.")] == [
        "react_core.diagnostics.findings.finding"
    ]
