/* Preloaded into the peers. PyTorch multiplies with MKL, which keeps its AVX-512 kernels for
 * Intel's processors. With this answer it chooses by the instruction set alone. */
int mkl_serv_intel_cpu_true(void);

int mkl_serv_intel_cpu_true(void) {
    return 1;
}
