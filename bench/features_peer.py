"""Saves what a frozen pretrained model makes of texts or greyscale images, for a linear probe."""

import argparse
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image
from transformers import AutoModel, AutoTokenizer

BATCH = 32


def text_features(name: str, texts: list[str]) -> dict[str, torch.Tensor]:
    """The last layer at the first token, which a classifier's head reads, and its mean."""
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)
    first, mean = torch.empty(2, len(texts), model.config.hidden_size)
    lengths = torch.tensor([len(ids) for ids in tokenizer(texts)["input_ids"]])
    for rows in lengths.argsort().split(BATCH):
        inputs = tokenizer([texts[row] for row in rows], padding=True, return_tensors="pt")
        states, mask = model(**inputs).last_hidden_state, inputs["attention_mask"][..., None]
        first[rows], mean[rows] = states[:, 0], (states * mask).sum(1) / mask.sum(1)
    return {"first token": first, "mean of tokens": mean}


def image_features(name: str, images: list[Image.Image]) -> dict[str, torch.Tensor]:
    """The pooled features, with the model's own input size and preprocessing."""
    model = timm.create_model(f"hf-hub:{name}", pretrained=True, num_classes=0).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    features = []
    for start in range(0, len(images), 8):
        batch = torch.stack([transform(image) for image in images[start : start + 8]])
        features.append(model(batch.contiguous(memory_format=torch.channels_last)))
    return {"pooled": torch.cat(features)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("samples", type=Path, help="a .npy file of strings or of images")
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    samples = np.load(arguments.samples)
    with torch.inference_mode():
        if samples.ndim == 1:
            features = text_features(arguments.model, samples.tolist())
        else:
            images = [Image.fromarray(pixels).convert("RGB") for pixels in samples]
            features = image_features(arguments.model, images)
    np.savez(arguments.out, **{name: values.numpy() for name, values in features.items()})


if __name__ == "__main__":
    main()
