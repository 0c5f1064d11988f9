"""paceline.TGN beside the command, from paths, arrays and frames."""

import io
import os
import pickle
import signal
import subprocess
import tempfile
import threading
import unittest
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import average_precision_score, roc_auc_score

import paceline

COMMAND = Path(__file__).resolve().parents[2] / "build" / "release" / "paceline"
SMALL = {"memory_width": 6, "time_width": 6, "embedding_width": 8, "neighbours": 3, "threads": 1}


def assert_allclose(actual, expected, **tolerances):
    np.testing.assert_allclose(actual, expected, equal_nan=False, **tolerances)


def assert_array_equal(actual, expected):
    np.testing.assert_array_equal(actual, expected)
    assert not pd.isna(np.asarray(actual)).any()  # NumPy takes two NaNs as equal


def run(*words):
    words = [str(word) for word in (COMMAND, *words, "--quiet")]
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout


def small(**options):
    return paceline.TGN(**SMALL | {"epochs": 2, "lr": 0.01} | options)


class Tests(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        log = run("data", "generate", "events", "--events", 4000, "--features", 2)
        self.all = pd.read_csv(io.StringIO(log), comment="#")
        self.first, self.later = self.all[:3000], self.all[3000:]

    def file(self, frame, name):
        frame.to_csv(self.folder / name, index=False)
        return self.folder / name

    def test_rows_without_an_id(self):
        holed = self.all.assign(src=self.all.src.mask(self.all.index % 1000 == 5))
        self.assertRaisesRegex(paceline.InputError, "--skip-blank", small().fit, holed[:3000])
        model = small(epochs=1).fit(holed[:3000], skip_blank=True)
        self.assertEqual(model.record_["data"]["skipped_rows"], 3)
        scores = model.predict(holed[3000:], skip_blank=True)
        self.assertEqual(np.flatnonzero(np.isnan(scores)).tolist(), [5])

    def test_far_times_repeats_and_blank_rows(self):
        model = small().fit(self.first)
        far = self.later[:2].assign(timestamp=self.later.timestamp.max() + 4 * 10**11)
        self.assertRaisesRegex(paceline.InputError, "too far after", model.predict, far)
        model.max_gap = "5000d"
        model.predict(far)
        self.assertRaisesRegex(paceline.InputError, "these very events", model.predict, far[::-1])
        holed = far.convert_dtypes().reindex([3000, -1, 3001])
        assert_array_equal(np.isnan(model.predict(holed, allow_repeats=True)), [False, True, False])
        self.assertEqual(model.events_, 3004)

    def test_every_form_gives_the_same_scores(self):
        forms = [
            lambda f: self.file(f, "events.csv"),
            lambda f: f,
            lambda f: f.to_numpy(),
            lambda f: f.to_records(index=False),
            lambda f: f.to_dict("list"),
            lambda f: f.convert_dtypes(),
            lambda f: pd.DataFrame(f.to_numpy()),
            lambda f: (f.src, list(f.dst), f.timestamp.to_numpy(), f[["f1", "f2"]].to_numpy()),
            lambda f: f.assign(timestamp=pd.to_datetime(f.timestamp, unit="ms")),
            lambda f: f.assign(timestamp=pd.to_datetime(f.timestamp, unit="ms", utc=True)),
            lambda f: f.assign(src="n, " + f.src.astype(str), dst="n, " + f.dst.astype(str)),
        ]
        scores = [small().fit(form(self.first)).predict(form(self.later)) for form in forms]
        for other in scores[1:]:
            assert_array_equal(other, scores[0])
        assert_array_equal(small().fit(self.first).predict(self.later.to_numpy()), scores[0])

    def test_a_saved_model_is_the_commands_run(self):
        model = small().fit(self.first)
        model.predict(self.later[:333])
        model.save(self.folder / "run")
        rest = self.later[333:]
        printed = run("predict", self.folder / "run", self.file(rest, "rest.csv"))
        loaded = paceline.TGN.load(self.folder / "run")
        run("embed", self.folder / "run", "--out", self.folder / "nodes.npy")
        assert_array_equal(np.load(self.folder / "nodes.npy"), loaded.embed())
        ids = pd.read_csv(self.folder / "nodes.ids.csv").node
        assert_array_equal(loaded.embed(ids), model.embed(model.nodes()))
        scores = model.predict(rest)
        assert_array_equal(loaded.predict(rest), scores)
        assert_allclose(pd.read_csv(io.StringIO(printed)).probability, scores, atol=1e-7)

        loaded.save(self.folder / "run")
        self.assertEqual(paceline.TGN.load(self.folder / "run").events_, 4000)
        self.assertRaises(FileExistsError, model.save, self.folder / "run")
        (self.folder / "config.json").write_text("mine")
        self.assertRaises(FileExistsError, model.save, self.folder, overwrite=True)
        self.assertEqual((self.folder / "config.json").read_text(), "mine")
        small(epochs=1).fit(self.first).save(self.folder / "run", overwrite=True)
        self.assertEqual(paceline.TGN.load(self.folder / "run").events_, 3000)
        self.assertEqual(len(list((self.folder / "run").glob("checkpoint-*"))), 1)

    def test_recommendations_are_scores(self):
        model, at = small().fit(self.first), self.later.timestamp.iloc[0]
        destinations, probabilities = model.recommend([0, 1, 0], top=4, at=at)
        self.assertEqual(destinations.shape, (3, 4))
        self.assertIsInstance(destinations[0, 0], int)
        links = (np.repeat([0, 1, 0], 4), destinations.ravel(), np.full(12, at))
        assert_allclose(model.predict(links, update=False), probabilities.ravel(), atol=1e-6)
        self.assertIsInstance(model.recommend("a stranger").destinations[0, 9], str)
        self.assertEqual(model.recommend([]).probabilities.size, 0)
        best, second = destinations[0, :2]
        self.assertEqual(model.recommend(0, at=at, exclude={best}).destinations[0, 0], second)
        own = model.recommend([1, 0], at=at, candidates={0: [second, best], 1: []})
        self.assertEqual(own.destinations.tolist(), [[None, None], [best, second]])

    def test_reported_figures_are_scikit_learns(self):
        log = self.all.assign(fraud=self.all.f2 > 1.5)
        ages = pd.DataFrame({"age": np.arange(50) % 7}).rename_axis("id")
        model = small(batch=20, precision="fp32").fit(
            log[:3000], label="fraud", features=["f1", "f2"], node_features=ages
        )
        model.save(self.folder / "run")
        scores = pd.read_csv(self.folder / "run" / "scores.csv").query("split == 'test'")
        assert_array_equal(scores.label, log.fraud[scores.row - 1])
        first = log.groupby("dst").timestamp.transform("min")
        links = scores[(first < log.timestamp).to_numpy()[scores.row - 1]]
        truths = np.repeat([1, 0], len(links))
        both = np.r_[links.probability, links.negative_probability]
        quality = model.record_["quality"]["test"]
        assert_allclose(quality["ap"], average_precision_score(truths, both), atol=1e-4)
        assert_allclose(
            quality["label_auc"], roc_auc_score(scores.label, scores.label_probability), atol=1e-3
        )
        assert_allclose(model.evaluate()["random"]["model"]["ap"], quality["ap"], atol=1e-4)
        model.partial_fit(log[3000:3600])
        model.predict(self.all[3600:3700])
        figures = model.evaluate(log[3700:], ranked=0)["label"]["model"]
        _, labels = model.predict(self.all[3700:], return_label=True)
        assert_allclose(figures["label_auc"], roc_auc_score(log.fraud[3700:], labels), atol=1e-3)
        self.assertGreater(roc_auc_score(log.fraud[3700:], labels), 0.98)

    def test_labels_may_come_after_their_events(self):
        log = self.all.assign(y=self.all.index % 3 == 0)
        prompt = small(epochs=1, label_delay="1s").fit(log[:3000], label="y")
        late, blind = (pickle.loads(pickle.dumps(prompt)) for _ in range(2))
        prompt.predict(log[3000:3500])
        for model in late, blind:
            model.predict(self.all[3000:3500])
        late.add_labels(log[3000:3500].query("y")[["src", "dst", "timestamp", "y"]])
        self.assertRaisesRegex(paceline.InputError, "no event", late.add_labels, log[3600:3601])
        self.assertRaisesRegex(paceline.InputError, "lacks the", late.add_labels, self.first)
        scores = [model.predict_proba(self.all[3500:]) for model in (prompt, late, blind)]
        assert_allclose(scores[1], scores[0], atol=1e-5)
        self.assertGreater(abs(scores[2] - scores[0]).max(), 1e-4)

    def test_a_feature_that_comes_to_tell_the_label_can_be_kept(self):
        model = small(epochs=1).fit(self.first.assign(y=self.first.index % 2), label="y")
        later = self.later.assign(y=self.later.f1 > 0)
        self.assertRaisesRegex(paceline.InputError, "--features f1,f2", model.partial_fit, later)
        self.assertEqual(model.partial_fit(later, features=["f1", "f2"]).events_, 4000)

    def test_later_frames_are_read_as_the_first_file(self):
        log = self.all.assign(timestamp=self.all.timestamp - self.all.timestamp[0], f2=1.234)
        log = log.assign(shop_id=log.index % 3 + 11.0, y=log.f1 > 0, f2=log.f2 + log.index % 2 / 10)
        log.loc[0, "f2"] = 2.5
        log[:3000].to_csv(self.folder / "log.csv", index=False, decimal=",")
        with self.assertRaisesRegex(paceline.InputError, '"f1" alone gives the label'):
            small().fit(self.folder / "log.csv", label="y")
        model = small(epochs=1).fit(self.folder / "log.csv", label="y", ignore="f1", time_unit="ms")
        later = log[3000:]
        later.to_csv(self.folder / "later.csv", index=False, decimal=",")

        def scores(events, **options):
            return model.predict(events, update=False, return_label=True, **options)[1]

        expected = scores(self.folder / "later.csv")
        assert_array_equal(scores(later.astype({"shop_id": int})), expected)
        in_us = later.assign(timestamp=later.timestamp * 1000)
        assert_array_equal(scores(in_us, time_unit="us"), expected)
        assert_array_equal(scores(in_us.rename(columns={"timestamp": "time (us)"})), expected)
        durations = later.assign(timestamp=pd.to_timedelta(later.timestamp, unit="ms"))
        assert_array_equal(scores(durations), expected)

    def test_it_is_an_estimator(self):
        labels = (self.first.index % 3 == 0).astype(int)
        model = clone(small(epochs=5).set_params(epochs=1, batch=100)).fit(self.first, labels)
        self.assertEqual(model.get_params(), small(epochs=1, batch=100).get_params())
        self.assertRaisesRegex(ValueError, "no parameter 'width'", model.set_params, width=1)
        self.assertRaisesRegex(paceline.Error, "not trained", clone(model).predict, self.later)
        model.predict(self.later[:100])
        copy, rest = pickle.loads(pickle.dumps(model)), self.later[100:]
        both = model.predict_proba(rest)
        assert_array_equal(both[:, 1], copy.predict(rest, update=False, return_label=True)[1])
        assert_allclose(both.sum(axis=1), 1, atol=1e-6)
        ids = self.first[["src"]][:3]
        assert_array_equal(copy.recommend(ids)[0], model.recommend(list(ids.src))[0])
        self.assertRaisesRegex(ValueError, "one column", model.recommend, self.first)

    def test_a_model_of_frames_is_evaluated_or_says_why_not(self):
        ages = pd.DataFrame({"id": np.arange(50), "age": np.arange(50) % 7})
        model = small(epochs=1).fit(self.first.set_index("timestamp"), node_features=ages)
        expected = model.evaluate(ranked=0)
        model.save(self.folder / "run")
        loaded = paceline.TGN.load(self.folder / "run", threads=1)
        self.assertRaisesRegex(ValueError, r"data frame.*evaluate\(events\)", loaded.evaluate)
        again = self.first.set_index("timestamp").convert_dtypes()
        self.assertEqual(loaded.evaluate(again, node_features=ages, ranked=0), expected)
        loaded.epochs = 1
        figures = loaded.partial_fit(self.later).evaluate(ranked=0)["random"]["model"]
        assert_allclose(figures["ap"], loaded.record_["quality"]["test"]["ap"], atol=1e-4)

    def test_objects_keep_their_values(self):
        big = [2**53 + 1, 2**64 - 1, 2**70 + 1, -5, 7.0]
        log = self.first.assign(src=np.array(big * 600, object), note=[[1], None] * 1500)
        log = log.assign(dst=np.array(["007", 7, "NA"] * 1000, object))
        model = small(epochs=1).fit(log, bipartite=True)
        self.assertEqual(model.nodes("source"), [str(int(number)) for number in big])
        self.assertEqual(model.nodes("destination"), ["007", "7", "NA"])
        self.assertRaisesRegex(paceline.InputError, '"note" holds', model.fit, log, label="note")

    def test_errors_are_exceptions(self):
        self.assertRaisesRegex(paceline.Error, "not trained", small().predict, self.later)
        self.assertRaisesRegex(ValueError, "multiple of", small(heads=3).fit, self.first)
        self.assertRaisesRegex(TypeError, "not this int", small().fit, 7)
        self.assertRaisesRegex(ValueError, "one length", small().fit, ([1], [2], [3, 4]))
        self.assertRaisesRegex(paceline.InputError, "absent", paceline.TGN.load, "absent")
        model = small(target=0.9999)
        self.assertRaises(paceline.MissedError, model.fit, self.first)
        self.assertRaisesRegex(paceline.InputError, "older", model.predict, self.first)
        gap = self.later.astype({"dst": "Int64"})
        gap.iloc[5, 1] = pd.NA
        self.assertRaisesRegex(paceline.InputError, '"dst".* is blank', model.predict, gap)
        self.assertRaisesRegex(ValueError, "no label", model.predict, gap, return_label=True)
        self.assertEqual(model.events_, 3000)

    def test_ctrl_c_ends_training_that_would_not_end(self):
        """The signal comes from a Python thread, which runs only if the GIL is free."""
        model = small(epochs=10**9, patience=0)
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        self.assertRaises(KeyboardInterrupt, model.fit, self.first)
        model.epochs = 1
        self.assertEqual(model.fit(self.first).events_, 3000)


if __name__ == "__main__":
    unittest.main()
