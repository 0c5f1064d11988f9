"""The ctypes declarations of python/paceline agree with the C headers. No build is needed."""

import ctypes
import os
import re
import subprocess
import unittest
from pathlib import Path

from paceline import _classifier_header as classifier
from paceline import _errors as errors
from paceline import _reports_header as reports
from paceline import _ring_header as ring
from paceline import _tgn_header as tgn

INCLUDE = Path(__file__).resolve().parents[2] / "include"
MODULES = tgn, classifier, reports, ring
STRUCTS = {
    "pace_monitor": tgn.Monitor,
    "pace_events_options": tgn.EventsOptions,
    "pace_train_options": tgn.TrainOptions,
    "pace_tgn_options": tgn.TgnOptions,
    "pace_live_options": tgn.LiveOptions,
    "pace_live_list": tgn.List,
    "pace_live_request": tgn.Request,
    "pace_evaluate_options": tgn.EvaluateOptions,
    "pace_live_table": tgn.Table,
    "pace_bert_options": classifier.BertOptions,
    "pace_resnet_options": classifier.ResnetOptions,
    "pace_predictor_options": classifier.PredictorOptions,
    "pace_predict_options": classifier.PredictOptions,
    "pace_score_options": classifier.ScoreOptions,
    "pace_timings_options": reports.TimingsOptions,
    "pace_compare_options": reports.CompareOptions,
    "pace_forecast_options": reports.ForecastOptions,
    "pace_job_options": reports.JobOptions,
    "pace_estimate_options": reports.EstimateOptions,
    "pace_plan_options": reports.PlanOptions,
    "pace_probabilities": classifier.Probabilities,
    "pace_ring_options": ring.Options,
    "pace_ring_call": ring.Call,
}
SCALARS = {
    "void": None,
    "bool": ctypes.c_bool,
    "_Bool": ctypes.c_bool,
    "int": ctypes.c_int,
    "int64_t": ctypes.c_int64,
    "uint64_t": ctypes.c_uint64,
    "size_t": ctypes.c_size_t,
    "float": ctypes.c_float,
    "double": ctypes.c_double,
}


def compile_c(flag, code=""):
    """Runs the C compiler on `code`, after the public headers."""
    command = [os.environ.get("CC", "cc"), f"-I{INCLUDE}", "-P", flag, "-xc", "-"]
    code = f"#include <paceline/paceline.h>\n{code}\n"
    done = subprocess.run(command, input=code, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def assert_in_c(conditions):
    compile_c("-fsyntax-only", "\n".join(f'_Static_assert({c}, "{c}");' for c in conditions))


HEADERS = " ".join(compile_c("-E").split())
ENUMS = {
    name: re.findall(r"PACE_\w+", body)
    for body, name in re.findall(r"typedef enum \w+ \{([^}]*)\} (\w+);", HEADERS)
}


def members(struct):
    body = re.search(rf"typedef struct {struct} \{{([^}}]*)\}}", HEADERS)[1]
    while (split := re.sub(r"; (\w+) (\w+), ", r"; \1 \2; \1 ", body)) != body:  # int a, b;
        body = split
    return body.split(";")[:-1]


def name_of(declaration):
    return re.search(r"\(\*(\w+)\)|(\w+)$", declaration.strip()).group(0).strip("(*)")


def types_for(base, stars):
    """The ctypes types that may stand for the C type `base` behind `stars` pointers."""
    if stars == 0:
        return {ctypes.c_int if base in ENUMS else STRUCTS.get(base) or SCALARS[base]}
    if stars == 1 and base in ("char", "pace_error"):  # an error is a buffer of text
        return {ctypes.c_char_p, ctypes.c_void_p}  # the latter for text that must be freed
    if stars == 1 and (base == "void" or base not in SCALARS | STRUCTS | ENUMS):
        return {ctypes.c_void_p}
    pointers = {ctypes.POINTER(target) for target in types_for(base, stars - 1)}
    return pointers | {ctypes.c_void_p} if stars == 1 and base in STRUCTS else pointers


class Tests(unittest.TestCase):
    def assert_type(self, found, declaration):
        if callback := re.fullmatch(r"(.*)\(\*\w+\)\((.*)\)", declaration.strip()):
            self.assert_signature((found._restype_, *found._argtypes_), *callback.groups())
            return
        base = re.search(r"\b(?!const\b|struct\b)\w+", declaration)[0]
        if named := re.search(rf"typedef (\w+ \(\*{base}\)\([^)]*\));", HEADERS):
            self.assert_type(found, named[1])
            return
        self.assertIn(found, types_for(base, declaration.count("*")), declaration)

    def assert_signature(self, found, result, parameters):
        declared = [result, *(each for each in parameters.split(",") if each != "void")]
        self.assertEqual(len(found), len(declared), parameters)
        for kind, declaration in zip(found, declared, strict=True):
            self.assert_type(kind, declaration)

    def test_every_structure_is_checked(self):
        for module in MODULES:
            for value in vars(module).values():
                if isinstance(value, type) and hasattr(value, "_fields_"):
                    self.assertIn(value, STRUCTS.values())

    def test_fields_have_the_same_names_and_types(self):
        for name, struct in STRUCTS.items():
            with self.subTest(name):
                fields = [field.rstrip("_") for field, _ in struct._fields_]  # `from` is reserved
                self.assertEqual(fields, [name_of(member) for member in members(name)])
                for (_, kind), member in zip(struct._fields_, members(name), strict=True):
                    self.assert_type(kind, member)

    def test_layouts_are_the_compilers(self):
        conditions = [f"sizeof(pace_error) == {errors._MESSAGE_BYTES}"]
        for name, struct in STRUCTS.items():
            conditions.append(f"sizeof({name}) == {ctypes.sizeof(struct)}")
            for field, _ in struct._fields_:
                place, member = getattr(struct, field), field.rstrip("_")
                conditions.append(f"offsetof({name}, {member}) == {place.offset}")
                conditions.append(f"sizeof((({name} *)0)->{member}) == {place.size}")
        assert_in_c(conditions)

    def test_functions_have_the_same_signatures(self):
        for name, signature in (each for module in MODULES for each in module.FUNCTIONS.items()):
            with self.subTest(name):
                declared = re.search(rf"\)\)\) ([\w *]+)\b{name}\(([^)]*)\);", HEADERS)
                self.assert_signature(signature, *declared.groups())

    def test_enums_have_the_same_values(self):
        def numbered(names):
            return {name: value for value, name in enumerate(names)}

        types = {
            name.replace("bfloat", "bf").replace("float", "fp"): n for name, n in ring.TYPES.items()
        }
        for name, prefix, values in (
            ("pace_precision", "PACE_PRECISION_", numbered(tgn.PRECISIONS)),
            ("pace_messages", "PACE_MESSAGES_", numbered(tgn.MESSAGES)),
            ("pace_protocol", "PACE_PROTOCOL_", numbered(tgn.PROTOCOLS)),
            ("pace_node_kind", "PACE_NODE_", numbered(tgn.KINDS)),
            ("pace_format", "PACE_FORMAT_", numbered(reports.FORMATS)),
            ("pace_ring_type", "PACE_RING_", types | {"byte": ring.BYTE}),
            ("pace_ring_op", "PACE_RING_", ring.OPS),
            ("pace_ring_collective", "PACE_RING_", ring.Collective.__members__),
        ):
            constants = {prefix + key.upper(): int(value) for key, value in values.items()}
            self.assertCountEqual(constants, ENUMS[name])
            assert_in_c(f"{constant} == {value}" for constant, value in constants.items())
        assert_in_c([f"PACE_OFF == {tgn.OFF}"])

    def test_statuses_raise_their_own_exceptions(self):
        names = {
            ValueError: "PACE_ERROR_USAGE",
            errors.InputError: "PACE_ERROR_INPUT",
            MemoryError: "PACE_ERROR_MEMORY",
            errors.MissedError: "PACE_MISSED",
            errors.MismatchError: "PACE_ERROR_MISMATCH",
            errors.StallError: "PACE_ERROR_STALLED",
        }
        assert_in_c(f"{names[kind]} == {status}" for status, kind in errors._BY_STATUS.items())


if __name__ == "__main__":
    unittest.main()
