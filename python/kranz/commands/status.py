"""The exit statuses."""

DONE = 0
FAULT = 1
BAD_INPUT = 2
UNCONVERGED = 3
INTERRUPTED = 130

OF_RUN = {"done": DONE, "unconverged": UNCONVERGED, "interrupted": INTERRUPTED}

MEANINGS = {
    DONE: "Done",
    FAULT: "A fault in kranz, or too little memory",
    BAD_INPUT: "Bad input or usage, or a folder that cannot be written",
    UNCONVERGED: "Results were written, but the chains did not converge",
    INTERRUPTED: "Interrupted; what there was is saved",
}
