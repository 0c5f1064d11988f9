"""The declarations of paceline/train.h and predict.h that the classifiers use.

tests/python/test_headers.py checks them against the headers.
"""

import ctypes
import functools
from ctypes import POINTER, c_bool, c_char_p, c_double, c_float, c_int, c_int64, c_size_t, c_void_p

from paceline import _library
from paceline._tgn_header import OUT, Monitor, Options, TrainOptions, fields


class BertOptions(Options):
    _fields_ = (
        ("size", c_size_t),
        *fields(c_char_p, "model text label val"),
        ("val_fraction", c_double),
        *fields(c_int64, "max_length accumulate"),
        *fields(c_double, "weight_decay warm_up clip dropout"),
        *fields(c_bool, "skip_blank as_written"),
        *fields(c_char_p, "encoding test"),
        *fields(c_bool, "no_probe no_oversample"),
    )


class ResnetOptions(Options):
    _fields_ = (
        ("size", c_size_t),
        *fields(c_char_p, "model val"),
        ("val_fraction", c_double),
        ("image_size", c_int64),
        ("crop", c_double),
        ("shift", c_int64),
        ("no_flip", c_bool),
        *fields(c_double, "warm_up momentum weight_decay label_smoothing"),
        ("flip", c_bool),
        *fields(c_char_p, "image label encoding"),
        *fields(c_bool, "skip_blank as_written"),
        ("test", c_char_p),
        *fields(c_bool, "no_probe no_oversample"),
    )


class PredictorOptions(Options):
    _fields_ = (
        ("size", c_size_t),
        *fields(c_int64, "max_length threads"),
        ("precision", c_int),
        ("monitor", POINTER(Monitor)),
        ("device", c_char_p),
    )


class PredictOptions(Options):
    _fields_ = (
        ("size", c_size_t),
        ("text", c_char_p),
        ("json", c_bool),
        ("more", POINTER(c_char_p)),
        *fields(c_char_p, "encoding keep"),
        ("probabilities", c_bool),
    )


class ScoreOptions(Options):
    _fields_ = (
        ("size", c_size_t),
        *fields(c_char_p, "text image label encoding"),
        ("map", POINTER(c_char_p)),
        *fields(c_bool, "skip_blank as_written json"),
    )


class Probabilities(ctypes.Structure):
    _fields_ = (*fields(c_int64, "rows classes"), ("values", POINTER(c_float)))


_TRAIN = (c_int, OUT, c_char_p, POINTER(TrainOptions))
_ANSWER = (c_int, POINTER(POINTER(Probabilities)), c_void_p, c_char_p, POINTER(PredictOptions))
FUNCTIONS: _library.Signatures = {
    "pace_train_bert": (*_TRAIN, POINTER(BertOptions), c_char_p),
    "pace_train_resnet": (*_TRAIN, POINTER(ResnetOptions), c_char_p),
    "pace_predictor_open": (c_int, OUT, c_char_p, POINTER(PredictorOptions), c_char_p),
    "pace_predictor_free": (None, c_void_p),
    "pace_predictor_classes": (POINTER(c_char_p), c_void_p, POINTER(c_size_t)),
    "pace_predictor_folder": (c_char_p, c_void_p),
    "pace_predict_probabilities": (*_ANSWER, c_char_p),
    "pace_probabilities_free": (None, POINTER(Probabilities)),
    "pace_evaluate_classifier": (c_int, OUT, c_void_p, c_char_p, POINTER(ScoreOptions), c_char_p),
}


@functools.cache
def library() -> ctypes.CDLL:
    return _library.load("paceline", FUNCTIONS)
