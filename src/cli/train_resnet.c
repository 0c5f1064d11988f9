/* paceline train resnet */
#include "train.h"

int train_resnet(command_line *line) {
    pace_resnet_options resnet = {sizeof resnet};
    pace_train_options train = {sizeof train};
    /* clang-format off */
    const flag_spec flags[] = {
        {FLAG_HEADING, .help = "Data"},
        {FLAG_TEXT, "--val", "PATH", &resnet.val, "images to validate on (default: val/, or held out of DATA)"},
        {FLAG_NUMBER, "--val-fraction", "X", &resnet.val_fraction, "share to hold out (0.1, up to 2,000 images)"},
        {FLAG_COUNT, "--image-size", "N", &resnet.image_size, "pixels a side (224, or their own if that is up to 64)"},
        {FLAG_NUMBER_OR_OFF, "--crop", "X", &resnet.crop, "least share of an image in a random crop (0.35 if large)"},
        {FLAG_COUNT_OR_OFF, "--shift", "N", &resnet.shift, "or move it by up to N pixels (an eighth if small and in colour)"},
        {FLAG_SWITCH, "--flip", NULL, &resnet.flip, "random horizontal flips, for photos whose class a mirror keeps"},
        {FLAG_SWITCH, "--no-flip", NULL, &resnet.no_flip, "no flips: the default, except for CIFAR"},

        {FLAG_HEADING, .help = "Model"},
        {FLAG_TEXT, "--model", "NAME|DIR", &resnet.model, "resnet18, 34, 50, 101, 152 or 20, or a pretrained one"},

        {FLAG_HEADING, .help = "Training"},
        {FLAG_COUNT, "--batch", "N", &train.batch, "images a step on each rank (32; resnet20: 64)"},
        {FLAG_COUNT, "--epochs", "N", &train.epochs, "at most (30; 5 if pretrained; 4 if small and grey)"},
        {FLAG_COUNT, "--steps", "N", &train.steps, "at most, over all epochs"},
        {FLAG_COUNT_OR_OFF, "--patience", "N", &train.patience, "epochs without a gain before stopping (never)"},
        {FLAG_NUMBER, "--target", "X", &train.target, "stop at this validation accuracy; fail if it is missed"},
        {FLAG_NUMBER, "--lr", "X", &train.learning_rate, "SGD's highest rate (default: grows with the global batch)"},
        {FLAG_NUMBER_OR_OFF, "--warm-up", "X", &resnet.warm_up, "share of the steps in which it rises"},
        {FLAG_NUMBER_OR_OFF, "--momentum", "X", &resnet.momentum, "Nesterov's (0.9)"},
        {FLAG_NUMBER_OR_OFF, "--weight-decay", "X", &resnet.weight_decay, "of all but biases and batch norms (1e-4; resnet20: 5e-4)"},
        {FLAG_NUMBER_OR_OFF, "--label-smoothing", "X", &resnet.label_smoothing, "share of a target spread over all classes (0.1)"},
    };
    /* clang-format on */
    ADD_FLAGS(line, flags);
    const command_help help = {
        .operands = "DATA",
        .about =
            "Trains a ResNet to classify images. DATA has a folder of JPEG or PNG files for "
            "each class, or IDX\n"
            "or CIFAR files. The default model is resnet18, or resnet20 for images of up to 64 "
            "pixels.",
        .example = "paceline train resnet photos/ --model timm/resnet18.a1_in1k",
    };
    if (!parse_train_command(line, help, &train))
        return line->exit_status;
    pace_run *run = NULL;
    pace_error error;
    const pace_status status = pace_train_resnet(&run, line->operands[0], &train, &resnet, &error);
    return finish_training(line, &train, run, status, &error);
}
