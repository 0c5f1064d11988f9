#include "ops/products.h"

#include <dnnl.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

enum { A, B, C, SCRATCH, OPERANDS };

typedef struct product_shape {
    struct {
        dnnl_dims_t sizes, strides;
        int64_t bf16;
    } operands[SCRATCH];
    int64_t add;
} product_shape;

typedef struct prepared {
    product_shape shape;
    dnnl_primitive_t primitive;
    dnnl_memory_t memories[OPERANDS];
} prepared;

struct pace_products {
    dnnl_engine_t engine;
    dnnl_stream_t stream;
    int threads;
    prepared *known;
    int64_t count, capacity;
    void *scratch;
    size_t scratch_size;
};

#define DNNL_TRY(call) \
    do { \
        const dnnl_status_t outcome = (call); \
        if (outcome != dnnl_success) \
            return outcome; \
    } while (0)

static dnnl_data_type_t type_of(const product_shape *shape, int operand) {
    return shape->operands[operand].bf16 ? dnnl_bf16 : dnnl_f32;
}

/* All that differs between oneDNN 2 and 3. */
#if DNNL_VERSION_MAJOR >= 3

static dnnl_status_t describe(dnnl_primitive_desc_t *out, const product_shape *shape,
                              dnnl_primitive_attr_t attributes, dnnl_engine_t engine) {
    dnnl_memory_desc_t layouts[SCRATCH] = {0};
    dnnl_status_t status = dnnl_success;
    for (int i = 0; i < SCRATCH && status == dnnl_success; i++)
        status =
            dnnl_memory_desc_create_with_strides(&layouts[i], 2, shape->operands[i].sizes,
                                                 type_of(shape, i), shape->operands[i].strides);
    if (status == dnnl_success)
        status = dnnl_matmul_primitive_desc_create(out, engine, layouts[A], layouts[B], NULL,
                                                   layouts[C], attributes);
    for (int i = 0; i < SCRATCH; i++)
        dnnl_memory_desc_destroy(layouts[i]);
    return status;
}

static dnnl_status_t append_sum(dnnl_post_ops_t after) {
    return dnnl_post_ops_append_sum(after, 1, 0, dnnl_data_type_undef);
}

#else

static dnnl_status_t describe(dnnl_primitive_desc_t *out, const product_shape *shape,
                              dnnl_primitive_attr_t attributes, dnnl_engine_t engine) {
    dnnl_memory_desc_t layouts[SCRATCH];
    dnnl_matmul_desc_t product;
    for (int i = 0; i < SCRATCH; i++)
        DNNL_TRY(dnnl_memory_desc_init_by_strides(&layouts[i], 2, shape->operands[i].sizes,
                                                  type_of(shape, i), shape->operands[i].strides));
    DNNL_TRY(dnnl_matmul_desc_init(&product, &layouts[A], &layouts[B], NULL, &layouts[C]));
    return dnnl_primitive_desc_create(out, &product, attributes, engine, NULL);
}

static dnnl_status_t append_sum(dnnl_post_ops_t after) {
    return dnnl_post_ops_append_sum(after, 1);
}

#endif

static dnnl_status_t choose(dnnl_primitive_desc_t *out, const product_shape *shape,
                            dnnl_engine_t engine) {
    dnnl_primitive_attr_t attributes = NULL;
    dnnl_post_ops_t after = NULL;
    dnnl_status_t status = dnnl_primitive_attr_create(&attributes);
    status = status ? status : dnnl_post_ops_create(&after);
    status = status || !shape->add ? status : append_sum(after);
    status = status ? status : dnnl_primitive_attr_set_post_ops(attributes, after);
    status = status
                 ? status
                 : dnnl_primitive_attr_set_scratchpad_mode(attributes, dnnl_scratchpad_mode_user);
    status = status ? status : describe(out, shape, attributes, engine);
    dnnl_post_ops_destroy(after);
    dnnl_primitive_attr_destroy(attributes);
    return status;
}

static dnnl_status_t build(pace_products *products, prepared *product,
                           dnnl_primitive_desc_t choice) {
    static const dnnl_query_t queries[] = {dnnl_query_src_md, dnnl_query_weights_md,
                                           dnnl_query_dst_md, dnnl_query_scratchpad_md};
    for (int i = 0; i < OPERANDS; i++)
        DNNL_TRY(dnnl_memory_create(&product->memories[i],
                                    dnnl_primitive_desc_query_md(choice, queries[i], 0),
                                    products->engine, DNNL_MEMORY_NONE));
    const size_t size =
        dnnl_memory_desc_get_size(dnnl_primitive_desc_query_md(choice, queries[SCRATCH], 0));
    if (size > products->scratch_size) {
        void *larger = aligned_alloc(4096, (size_t)pace_round_up((int64_t)size, 4096));
        if (!larger)
            return dnnl_out_of_memory;
        free(products->scratch);
        products->scratch = larger;
        products->scratch_size = size;
    }
    return dnnl_primitive_create(&product->primitive, choice);
}

static void discard(prepared *product) {
    dnnl_primitive_destroy(product->primitive);
    for (int i = 0; i < OPERANDS; i++)
        dnnl_memory_destroy(product->memories[i]);
}

static dnnl_status_t find(const prepared **out, pace_products *products,
                          const product_shape *shape) {
    for (*out = products->known; *out < products->known + products->count; ++*out)
        if (memcmp(&(*out)->shape, shape, sizeof *shape) == 0)
            return dnnl_success;
    if (pace_reserve(&products->known, &products->capacity, products->count + 1, sizeof **out, "",
                     NULL))
        return dnnl_out_of_memory;
    prepared product = {*shape};
    dnnl_primitive_desc_t choice = NULL;
    dnnl_status_t status = choose(&choice, shape, products->engine);
    status = status ? status : build(products, &product, choice);
    dnnl_primitive_desc_destroy(choice);
    if (status != dnnl_success) {
        discard(&product);
        return status;
    }
    products->known[products->count] = product;
    *out = &products->known[products->count++];
    return dnnl_success;
}

static dnnl_status_t run(pace_products *products, const pace_matrix *matrices, unsigned flags) {
    static const int roles[] = {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST, DNNL_ARG_SCRATCHPAD};
    product_shape shape = {.add = flags & PACE_ADD};
    for (int i = 0; i < SCRATCH; i++) {
        const bool turned =
            (i == A && flags & PACE_TRANSPOSE_A) || (i == B && flags & PACE_TRANSPOSE_B);
        shape.operands[i].sizes[turned] = matrices[i].rows;
        shape.operands[i].sizes[!turned] = matrices[i].columns;
        shape.operands[i].strides[turned] = matrices[i].stride * (matrices[i].bf16 ? 2 : 1);
        shape.operands[i].strides[!turned] = 1;
        shape.operands[i].bf16 = matrices[i].bf16;
    }
    const prepared *product = NULL;
    DNNL_TRY(find(&product, products, &shape));
    dnnl_exec_arg_t arguments[OPERANDS];
    for (int i = 0; i < OPERANDS; i++) {
        DNNL_TRY(dnnl_memory_set_data_handle(product->memories[i],
                                             i < SCRATCH ? matrices[i].data : products->scratch));
        arguments[i] = (dnnl_exec_arg_t){roles[i], product->memories[i]};
    }
    DNNL_TRY(dnnl_primitive_execute(product->primitive, products->stream, OPERANDS, arguments));
    return dnnl_stream_wait(products->stream);
}

static pace_status explain(dnnl_status_t status, pace_error *error) {
    if (status == dnnl_success)
        return PACE_OK;
    if (status == dnnl_out_of_memory)
        return PACE_OUT_OF_MEMORY(error);
    return PACE_FAIL(error, PACE_ERROR_SYSTEM,
                     "oneDNN %d.%d cannot make a matrix product (status %d)", dnnl_version()->major,
                     dnnl_version()->minor, status);
}

/* oneDNN divides a product among the threads that it asks for, and leaves out the shares of any
 * that OpenMP withholds. */
static int threads_granted(int wanted) {
    return omp_get_active_level() >= omp_get_max_active_levels()
               ? 1
               : (int)pace_min(wanted, omp_get_thread_limit());
}

pace_status pace_products_multiply(pace_products *products, pace_matrix c, pace_matrix a,
                                   pace_matrix b, unsigned flags, pace_error *error) {
    const int callers = omp_get_max_threads(); /* oneDNN takes its count from the calling thread */
    const int dynamic = omp_get_dynamic();
    omp_set_dynamic(0);
    omp_set_num_threads(threads_granted(products->threads));
    const dnnl_status_t status = run(products, (const pace_matrix[]){a, b, c}, flags);
    omp_set_num_threads(callers);
    omp_set_dynamic(dynamic);
    return explain(status, error);
}

pace_status pace_products_open(pace_products **out, pace_isa isa, int threads, pace_error *error) {
    pace_products *products = *out = pace_allocate(1, sizeof *products, "oneDNN", error);
    if (!products)
        return PACE_ERROR_MEMORY;
    products->threads = threads;
    PACE_TRY(pace_reserve(&products->known, &products->capacity, 1, sizeof *products->known,
                          "oneDNN", error));
    if (isa < pace_isa_best()) /* this holds for the process, and only before its first product */
        dnnl_set_max_cpu_isa(isa == PACE_ISA_AVX2 ? dnnl_cpu_isa_avx2 : dnnl_cpu_isa_sse41);
    PACE_TRY(explain(dnnl_engine_create(&products->engine, dnnl_cpu, 0), error));
    return explain(
        dnnl_stream_create(&products->stream, products->engine, dnnl_stream_default_flags), error);
}

void pace_products_free(pace_products *products) {
    if (!products)
        return;
    for (int64_t i = 0; i < products->count; i++)
        discard(&products->known[i]);
    dnnl_stream_destroy(products->stream);
    if (products->engine)
        dnnl_engine_destroy(products->engine);
    free(products->known);
    free(products->scratch);
    free(products);
}
