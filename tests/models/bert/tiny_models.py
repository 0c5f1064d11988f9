"""Small random models of each architecture, made by Transformers."""

import torch
from transformers import AutoConfig, AutoModelForSequenceClassification

VOCABULARY = 40
LONGEST = 64

# Widths that fill no vector, so that every tail is run.
BERT = {
    "hidden_size": 18,
    "num_attention_heads": 2,
    "intermediate_size": 21,
    "num_hidden_layers": 2,
    "max_position_embeddings": LONGEST + 2,
}
SIZES = {
    "bert": BERT,
    "roberta": {**BERT, "type_vocab_size": 1, "layer_norm_eps": 1e-5, "hidden_act": "gelu_new"},
    "xlm-roberta": {**BERT, "type_vocab_size": 1, "hidden_act": "relu", "num_hidden_layers": 1},
    "distilbert": {
        "dim": 18,
        "n_heads": 2,
        "hidden_dim": 21,
        "n_layers": 2,
        "max_position_embeddings": LONGEST,
    },
    "xlnet": {"d_model": 18, "n_head": 2, "d_inner": 21, "n_layer": 2, "clamp_len": 50},
}


def tiny_model(kind, classes=3, **changes):
    """Every weight is drawn, since biases of zero and gains of one would hide faults."""
    torch.manual_seed(0)
    settings = {"vocab_size": VOCABULARY, **SIZES[kind], **changes}
    model = AutoModelForSequenceClassification.from_config(
        AutoConfig.for_model(kind, num_labels=classes, **settings)
    )
    with torch.no_grad():
        for name, weights in model.named_parameters():
            gain = "norm.weight" in name.lower()
            weights.copy_(gain + 0.3 * torch.randn_like(weights))
    return model
