/* The keys, tensor names and switches of each architecture. */
#include "models/bert/config.h"

#include <string.h>

#define BERT_KEYS(usual_vocabulary, usual_pad) \
    { \
        .vocabulary = {"vocab_size", usual_vocabulary}, .width = {"hidden_size", 768}, \
        .layers = {"num_hidden_layers", 12}, .heads = {"num_attention_heads", 12}, \
        .inner_width = {"intermediate_size", 3072}, .positions = {"max_position_embeddings", 512}, \
        .types = {"type_vocab_size", 2}, .epsilon = {"layer_norm_eps", 1e-12}, \
        .pad = {"pad_token_id", usual_pad}, .dropout = {"hidden_dropout_prob", 0.1}, \
        .weight_dropout = {"attention_probs_dropout_prob", 0.1}, \
        .head_dropout = {"classifier_dropout", -1}, .function = "hidden_act", \
    }

static const pace_bert_keys bert_keys = BERT_KEYS(30522, 0), roberta_keys = BERT_KEYS(50265, 1);

static const pace_bert_keys distilbert_keys = {
    .vocabulary = {"vocab_size", 30522},
    .width = {"dim", 768},
    .layers = {"n_layers", 6},
    .heads = {"n_heads", 12},
    .inner_width = {"hidden_dim", 3072},
    .positions = {"max_position_embeddings", 512},
    .epsilon = {NULL, 1e-12},
    .pad = {"pad_token_id", 0},
    .dropout = {"dropout", 0.1},
    .weight_dropout = {"attention_dropout", 0.1},
    .head_dropout = {"seq_classif_dropout", 0.2},
    .function = "activation",
};

static const pace_bert_keys xlnet_keys = {
    .vocabulary = {"vocab_size", 32000},
    .width = {"d_model", 1024},
    .layers = {"n_layer", 24},
    .heads = {"n_head", 16},
    .inner_width = {"d_inner", 4096},
    .epsilon = {"layer_norm_eps", 1e-12},
    .pad = {NULL, -1},
    .dropout = {"dropout", 0.1},
    .weight_dropout = {"dropout", 0.1},
    .head_dropout = {"summary_last_dropout", 0.1},
    .function = "ff_activation",
};

static const pace_bert_names bert_names = {
    .words = "embeddings.word_embeddings",
    .layers = "encoder.layer",
    .query = "attention.self.query",
    .key = "attention.self.key",
    .value = "attention.self.value",
    .output = "attention.output.dense",
    .attention_norm = "attention.output.LayerNorm",
    .expand = "intermediate.dense",
    .contract = "output.dense",
    .output_norm = "output.LayerNorm",
};

static const pace_bert_names distilbert_names = {
    .words = "embeddings.word_embeddings",
    .layers = "transformer.layer",
    .query = "attention.q_lin",
    .key = "attention.k_lin",
    .value = "attention.v_lin",
    .output = "attention.out_lin",
    .attention_norm = "sa_layer_norm",
    .expand = "ffn.lin1",
    .contract = "ffn.lin2",
    .output_norm = "output_layer_norm",
};

static const pace_bert_names xlnet_names = {
    .words = "word_embedding",
    .layers = "layer",
    .query = "rel_attn.q",
    .key = "rel_attn.k",
    .value = "rel_attn.v",
    .output = "rel_attn.o",
    .attention_norm = "rel_attn.layer_norm",
    .expand = "ff.layer_1",
    .contract = "ff.layer_2",
    .output_norm = "ff.layer_norm",
};

static const pace_bert_family families[] = {
    {"bert", "BertForSequenceClassification", &bert_keys, &bert_names, "bert.", "bert.pooler.dense",
     "classifier", PACE_TANH, .drops_attention = true},
    {"roberta", "RobertaForSequenceClassification", &roberta_keys, &bert_names, "roberta.",
     "classifier.dense", "classifier.out_proj", PACE_TANH, .positions_follow_pad = true,
     .drops_attention = true, .drops_before_pooling = true},
    {"xlm-roberta", "XLMRobertaForSequenceClassification", &roberta_keys, &bert_names, "roberta.",
     "classifier.dense", "classifier.out_proj", PACE_TANH, .positions_follow_pad = true,
     .drops_attention = true, .drops_before_pooling = true},
    {"distilbert", "DistilBertForSequenceClassification", &distilbert_keys, &distilbert_names,
     "distilbert.", "pre_classifier", "classifier", PACE_RELU},
    {"xlnet", "XLNetForSequenceClassification", &xlnet_keys, &xlnet_names, "transformer.",
     "sequence_summary.summary", "logits_proj", PACE_TANH, .drops_attention = true,
     .relative = true},
};

const pace_bert_family *pace_bert_family_find(const char *model_type) {
    for (size_t i = 0; i < PACE_COUNT(families); i++)
        if (strcmp(families[i].model_type, model_type) == 0)
            return &families[i];
    return NULL;
}
