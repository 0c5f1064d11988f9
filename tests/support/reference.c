#include "support/reference.h"

#include "support/support.h"

float *reference_values(const pace_tensor_file *file, const char *prefix, const char *name,
                        int64_t *count) {
    char key[200];
    pace_error error;
    pace_tensor_shape shape;
    snprintf(key, sizeof key, "%s%s", prefix, name);
    assert_ok(pace_tensor_file_shape(file, key, &shape, &error));
    float *values = calloc((size_t)pace_tensor_shape_count(shape), sizeof *values);
    assert_ok(pace_tensor_file_read(file, key, shape, values, &error));
    if (count)
        *count = pace_tensor_shape_count(shape);
    return values;
}

float *exported_values(const pace_parameters *parameters, int tensor, pace_part part) {
    float *values = calloc((size_t)pace_tensor_size(&parameters->tensors[tensor]), sizeof *values);
    pace_parameters_export(parameters, &parameters->tensors[tensor], part, values);
    return values;
}

double distance(const float *a, const float *b, int64_t count) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += pow(a[i] - (b ? b[i] : 0), 2);
    return sqrt(sum);
}

pace_isa chosen_isa(void) {
    pace_error error;
    pace_isa isa = PACE_ISA_BASELINE;
    assert_ok(pace_isa_choose(&isa, &error));
    return isa;
}

void assert_error(const char *kind, const char *name, double error, double bound) {
    if (getenv("SHOW_ERRORS"))
        print_message("%s%s is off by %.2e\n", kind, name, error);
    require(error <= bound, "%s%s is off by %.2e, and may be by %.2g", kind, name, error, bound);
}
