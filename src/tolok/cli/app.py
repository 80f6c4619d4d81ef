"""The commands. Each is imported only when it is run."""

from cyclopts import App

from tolok.common.version import VERSION

app = App(
    name="tolok",
    version=VERSION,
    help="Is this model good enough, and can this test set prove it?",
    help_format="plaintext",
    help_epilogue="Exit status: 0 pass, 1 fail, 2 bad input, 3 inconclusive, 4 invalid.",
    suppress_keyboard_interrupt=False,
)
# The help is here, so that listing the commands imports none of them.
COMMANDS = {
    "init": (
        "init:init",
        "Define success, and write it to tolok.toml.",
        "It never overwrites a file; --config names another one to write.",
    ),
    "eval": (
        "evaluate:evaluate",
        "Score predictions: metrics with intervals, and findings.",
        "Columns with usual names (truth, label, actual; pred, prediction; score) need no option.",
    ),
    "check": ("evaluate:check", "Judge predictions against targets from tolok.toml or --require."),
    "compare": ("compare:compare", "Compare each other model with the first, on the same cases."),
    "plan": ("plan:plan", "Say how large a test set the targets need."),
    "threshold": (
        "threshold:threshold",
        "Choose a cut-off on validation data.",
        "It takes the best --metric among the thresholds at which the targets pass. Without --metric it "
        "lowers the cost if tolok.toml has [errors], and otherwise raises F1 or the counterpart of a target.",
    ),
    "history": ("history:history", "Show past checks, and every target that was loosened."),
    "metrics": ("metrics:metrics", "List the metrics, or explain one."),
    "completion": (
        "completion:completion",
        "Print a shell's completion script.",
        "For bash: source <(tolok completion bash)",
    ),
}
for order, (name, (home, *paragraphs)) in enumerate(COMMANDS.items()):
    app.command(f"tolok.cli.{home}", name=name, help="\n\n".join(paragraphs), sort_key=order)
