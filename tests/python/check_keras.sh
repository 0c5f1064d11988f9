#!/usr/bin/env bash
# paceline.keras on two ranks. Usage: check_keras.sh PYTHON
# shellcheck source=tests/python/common.sh
source "$(dirname "$0")/common.sh" "$@"

passes 2 test_keras.py

# test_keras.py left these two files.
exits 0 env -u PYTHONPATH "$python" -c 'import sys
sys.modules["paceline"] = None
import keras, numpy
model = keras.saving.load_model("trained.keras")
saved = numpy.load("trained.npz")
assert type(model.optimizer) is keras.optimizers.Adam and model.optimizer.iterations == 4
numpy.testing.assert_allclose(model(saved["inputs"]), saved["outputs"], atol=1e-6)
model.train_on_batch(saved["inputs"], saved["outputs"])
assert model.optimizer.iterations == 5'

learns train_keras.py
exits 1 on 2 "$tests/end_keras.py"
holds err "KeyError: 'on purpose'"
echo "a saved model loads alone, the example learns, and a failing job ends with its cause"
