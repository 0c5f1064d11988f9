"""Holds our token ids and type ids against those of `tokenizers` and of AutoTokenizer.

It fetches the tokenizer files of the models below from the Hugging Face hub, or from its cache.
"""

import argparse
import csv
import gc
import json
import os
import random
import shutil
import struct
import subprocess
import sys
import tempfile
from array import array
from base64 import b64decode
from pathlib import Path

from huggingface_hub import hf_hub_download
from tokenizers import AddedToken, Regex, Tokenizer, normalizers, pre_tokenizers, processors

ROOT = Path(__file__).resolve().parents[3]
DATA = Path(os.environ.get("PACELINE_DATA", ROOT.parent / "shared" / "data")) / "text"
BERT, ROBERTA, XLM_ROBERTA = (
    "google-bert/bert-base-cased",
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
)
MODELS = [
    BERT,
    "google-bert/bert-base-uncased",
    "google-bert/bert-base-multilingual-cased",
    ROBERTA,
    XLM_ROBERTA,
]
UNCUT = 1 << 30
WORDS = """
the The Hello world un aff able 1 11 2024 3.14 . ... ! - _ ' 's 're 'LL `` '' ## @
[CLS] [SEP] [MASK] [UNK] <s> </s> <mask> <unk> <sep> <cls> <eop> NEW new both
café ÅNGSTRÖM İstanbul ΟΔΟΣ Straße Ǆ ﬁ ½ ™ ㍿ ﷺ Việt привет مَرْحَبًا שָׁלוֹם नमस्ते สวัสดี
中文 日本語 が ｶﾞ 한국어 𠮷 。 😀 👍🏽 🇩🇪 ❤️ 🫠 ▁ Ġ
"""
FRAGMENTS = [
    *WORDS.split(),
    *["👩\u200d👩\u200d👧", "e\u0301", "\u1112\u1161\u11ab", "a" * 101, "  ", "\r\n"],
    *" " * 20,
    *"\0\x01\t\n\v\f\r\x1c\x7f\x85\xa0\xad\u0301\u0323\u0345\u0600\u11a7\u180e",
    *"\u200b\u200d\u2028\u202e\u3000\ue000\ufeff\ufffd\U0010ffff",
]


def public_texts():
    """Every text of every row, by file; an AG News row gives its title and its description."""
    found = {}
    for name in "sst2/train.tsv", "sst2/dev.tsv", "ag_news/test.csv":
        if not (DATA / name).exists():
            print(f"skipped: {DATA / name} is absent; set PACELINE_DATA")
            continue
        with (DATA / name).open(encoding="utf-8", newline="") as file:
            if name.endswith(".tsv"):
                found[name] = [line.split("\t")[0] for line in file][1:]
            else:
                found[name] = [text for row in csv.reader(file) for text in row[1:]]
    return found


def awkward_texts(count):
    """Runs of one sign come first: Unigram can cut them in several ways of nearly equal score."""
    draw = random.Random(0)
    runs = [start + sign * n for start in ("", "x") for sign in ".-_*!019ao哈" for n in range(40)]
    mixed = ("".join(draw.choices(FRAGMENTS, k=draw.randrange(12))) for _ in range(count))
    return [*runs, *mixed][:count]


def code_point_texts(every):
    """Without `every`, the planes that are empty or all ideographs give one code point in 64."""
    codes = [*range(0xD800), *range(0xE000, 0x20000), *range(0x20000, 0x110000, 1 if every else 64)]
    shape = "A{0}b 1{0}\u0323 \xb2{0} " if every else "A{0}b "
    return [
        "".join(map(shape.format, map(chr, codes[at : at + 8]))) for at in range(0, len(codes), 8)
    ]


class Checker:
    def __init__(self, driver, scratch):
        self.driver, self.scratch = driver, scratch
        self.failures = 0

    def folder(self, model=None, names=(), written=None):
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        for name in names:
            shutil.copyfile(hf_hub_download(model, name), folder / name)
        for name, value in (written or {}).items():
            (folder / name).write_text(json.dumps(value))
        return folder

    def encode(self, folder, texts, width, lengths):
        data = b"".join(struct.pack("=I", len(text)) + text for text in map(str.encode, texts))
        command = [self.driver, folder, str(width), *map(str, lengths)]
        return array("i", subprocess.check_output(command, input=data))

    def compare(self, label, folder, peer, texts, lengths=(UNCUT,), widths=(1, 2)):
        """Neighbouring texts make the pairs. `peer` takes rows and a length."""
        count = wrong = 0
        for width in widths:
            whole = texts + texts[: len(texts) % width]
            rows = whole if width == 1 else list(zip(whole[::2], whole[1::2], strict=True))
            ours, at = self.encode(folder, whole, width, lengths), 0
            for length in lengths:
                expected = peer(rows, length)
                if length == UNCUT:
                    sizes = [len(ids) for ids, _ in expected]
                for row, size, (ids, types) in zip(rows, sizes, expected, strict=True):
                    end = at + 2 + 2 * ours[at]
                    got, at = ours[at:end].tolist(), end
                    if got != [len(ids), size > length, *ids, *types]:
                        wrong += 1
                        if wrong <= 3:
                            print(
                                f"  {row!a} in {length}\n    ours {got[2:]}\n    peer {ids + types}"
                            )
                count += len(rows)
        print(f"{label}: {wrong:,} of {count:,} differ", flush=True)
        self.failures += wrong > 0 or count == 0


def library(tokenizer):
    def encode(rows, length):
        if length == UNCUT:
            tokenizer.no_truncation()
        else:
            tokenizer.enable_truncation(length)
        return [(row.ids, row.type_ids) for row in tokenizer.encode_batch_fast(rows)]

    return encode


def automatic(folder):
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(folder)

    def encode(rows, length):
        found = tokenizer(rows, truncation=True, max_length=length, return_token_type_ids=True)
        return list(zip(found["input_ids"], found["token_type_ids"], strict=True))

    return encode


def check_model(checker, model, public, every):
    folder = checker.folder(model, ["tokenizer.json", "tokenizer_config.json"])
    peer = library(Tokenizer.from_file(str(folder / "tokenizer.json")))
    if public:
        rows = [text for texts in public.values() for text in texts]
        if not every:
            checker.compare(f"{model}, public rows alone", folder, peer, rows, widths=[1])
            rows = rows[::25]
        checker.compare(f"{model}, public rows, paired and cut", folder, peer, rows, (UNCUT, 24))
    awkward = awkward_texts(20000 if every else 2000)
    checker.compare(f"{model}, awkward texts", folder, peer, awkward, (UNCUT, 9, 12))
    checker.compare(f"{model}, code points", folder, peer, code_point_texts(every), widths=[1])
    if every and "sst2/train.tsv" in public:
        *_, opening, encoding = checker.encode(folder, public["sst2/train.tsv"], 1, [128])
        print(f"{model}: opens in {opening / 1e6:.2f} s, encodes SST-2 in {encoding / 1e6:.2f} s")


def make_xlnet(checker):
    """XLNet's steps as Transformers builds them, on a part of XLM-RoBERTa's vocabulary."""
    from transformers import XLNetTokenizer

    source = json.loads(Path(hf_hub_download(XLM_ROBERTA, "tokenizer.json")).read_bytes())
    specials = ["<unk>", "<s>", "</s>", "<cls>", "<sep>", "<pad>", "<mask>", "<eod>", "<eop>"]
    pieces = source["model"]["vocab"]
    folder = checker.folder()
    XLNetTokenizer(
        vocab=[(token, 0.0) for token in specials] + list(map(tuple, pieces[4:8000])),
        _spm_precompiled_charsmap=b64decode(source["normalizer"]["precompiled_charsmap"]),
    ).save_pretrained(folder)
    return folder


def check_steps(checker, xlnet, every):
    """Steps and settings that the models above do not use."""
    metaspace = pre_tokenizers.Metaspace
    replace = normalizers.Replace
    cases = {
        "NFC, Whitespace": (normalizers.NFC(), pre_tokenizers.Whitespace()),
        "NFKC, Metaspace first": (normalizers.NFKC(), metaspace(prepend_scheme="first")),
        "NFD, Metaspace unsplit": (normalizers.NFD(), metaspace(split=False)),
        "Strip, Metaspace never": (normalizers.Strip(), metaspace(prepend_scheme="never")),
        "Replace runs": (replace(Regex(" {2,}"), "▁"), metaspace()),
        "Replace lines": (replace(Regex(r"\t+$|^\p{Lu}"), "x"), None),
        "Lowercase, ByteLevel": (normalizers.Lowercase(), pre_tokenizers.ByteLevel()),
        "ByteLevel unsplit": (None, pre_tokenizers.ByteLevel(use_regex=False)),
    }
    for label, (normalizer, pre_tokenizer) in cases.items():
        tokenizer = Tokenizer.from_file(str(xlnet / "tokenizer.json"))
        tokenizer.normalizer, tokenizer.pre_tokenizer = normalizer, pre_tokenizer
        tokenizer.post_processor = processors.Sequence(
            [processors.ByteLevel(), processors.BertProcessing(("<sep>", 4), ("<cls>", 3))]
        )
        tokenizer.add_tokens(
            [
                AddedToken("NEW", single_word=True),
                AddedToken("both", lstrip=True, rstrip=True, normalized=False),
                AddedToken("café", rstrip=True),
            ]
        )
        folder = checker.folder()
        tokenizer.save(str(folder / "tokenizer.json"))
        checker.compare(label, folder, library(tokenizer), awkward_texts(20000 if every else 2000))


def check_configurations(checker, xlnet):
    """tokenizer_config.json over tokenizer.json, and the files from before tokenizer.json."""
    added = {"28997": {"content": "both", "rstrip": True}, "28996": {"content": "NEW"}}
    cases = [
        (BERT, ["tokenizer.json"], {}),
        (BERT, ["tokenizer.json"], {"do_lower_case": False, "truncation_side": "left"}),
        (BERT, ["tokenizer.json"], {"strip_accents": False, "tokenize_chinese_chars": False}),
        (BERT, ["vocab.txt"], {"do_lower_case": False, "strip_accents": True}),
        (BERT, ["vocab.txt"], {"added_tokens_decoder": added}),
        (ROBERTA, ["tokenizer.json"], {"add_prefix_space": True}),
        (ROBERTA, ["vocab.json", "merges.txt"], {"additional_special_tokens": ["<eop>"]}),
        (XLM_ROBERTA, ["tokenizer.json"], {"add_prefix_space": False, "do_lower_case": True}),
    ]
    texts = awkward_texts(2000)
    for model, names, config in cases:
        folder = checker.folder(model, ["config.json", *names], {"tokenizer_config.json": config})
        label = f"{model}, {names[0]} with {', '.join(config) or 'defaults'}"
        checker.compare(label, folder, automatic(folder), texts, (UNCUT, 11))
    config = json.loads((xlnet / "tokenizer_config.json").read_text())
    (xlnet / "tokenizer_config.json").write_text(json.dumps(config | {"do_lower_case": True}))
    checker.compare("XLNet with do_lower_case", xlnet, automatic(xlnet), texts, (UNCUT, 11))


def check_xlnet(checker, public, every):
    xlnet = make_xlnet(checker)
    peer = library(Tokenizer.from_file(str(xlnet / "tokenizer.json")))
    texts = awkward_texts(2000) + public.get("sst2/dev.tsv", [])
    checker.compare("XLNet", xlnet, peer, texts, (UNCUT, 3, 12))
    checker.compare("XLNet, code points", xlnet, peer, code_point_texts(every), widths=[1])
    check_steps(checker, xlnet, every)
    check_configurations(checker, xlnet)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("driver", help="the program encode_texts")
    parser.add_argument("--every", action="store_true", help="all pairs, cuts and code points")
    parser.add_argument("--only", nargs="+", default=[*MODELS, "xlnet"], metavar="MODEL")
    arguments = parser.parse_args()
    gc.disable()  # with millions of small lists, collecting takes longer than encoding
    public = public_texts()
    with tempfile.TemporaryDirectory() as scratch:
        checker = Checker(arguments.driver, scratch)
        for model in arguments.only:
            if model == "xlnet":
                check_xlnet(checker, public, arguments.every)
            else:
                check_model(checker, model, public, arguments.every)
    sys.exit(f"{checker.failures} comparisons failed" if checker.failures else 0)


if __name__ == "__main__":
    main()
