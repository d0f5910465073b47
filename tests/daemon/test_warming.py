import subprocess
import sys

SCRIPT = """
import gc
from numba.core.dispatcher import Dispatcher
from penstream.daemon.config import Config
from penstream.daemon.recognition.language import prepare
from penstream.daemon.recognition.segmenter import Segmenter
from penstream.daemon.warming import configured_language
from penstream.protocols.reading import Hints
from penstream.tools.bench.nuisance import NUISANCES
from penstream.tools.drawing import draw_text

def loaded():
    functions = [each for each in gc.get_objects() if issubclass(type(each), Dispatcher)]
    return {(each.__name__, signature) for each in functions for signature in each.signatures}

ink = [*draw_text("مرحبا بكم في المدرسة ١٢٣"), *NUISANCES["a child's scribble"].strokes(1500)]
configured_language(Config())
before = loaded()
for hints in ({}, {"lang": "en", "boost": ("pen",)}, {"lexicon": ("مرحبا",)}, {"charset": "123"}):
    segmenter = Segmenter(prepare(Hints(**hints)))
    for number, stroke in enumerate(ink):
        segmenter.draw(number, stroke)
        segmenter.partial()
    segmenter.flush()
print(len(before), loaded() - before)
"""


def test_no_ink_under_any_hints_calls_for_code_that_the_start_did_not_load():
    count, later = subprocess.check_output([sys.executable, "-c", SCRIPT], text=True).split(maxsplit=1)
    assert int(count) > 0 and later == "set()\n"
