/* MPI_Allreduce for libpaceline-pmpi.so. Either all ranks intercept a call or none does, so the
 * choice depends on arguments that MPI requires to be equal. Only the kind of memory needs a
 * vote. */
#include "ring/pmpi/device.h"
#include "ring/pmpi/rings.h"

#define EXPORTED __attribute__((visibility("default")))

/* Below this MPI's own algorithms are about as fast, and a ring is not worth opening. */
enum { MIN_BYTES = 4096 };

static bool find_op(pace_ring_op *found, MPI_Op op) {
    *found = op == MPI_MIN ? PACE_RING_MIN : op == MPI_MAX ? PACE_RING_MAX : PACE_RING_SUM;
    return op == MPI_SUM || op == MPI_MIN || op == MPI_MAX;
}

static bool is_among(MPI_Datatype type, const MPI_Datatype *types, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (type == types[i] && type != MPI_DATATYPE_NULL)
            return true;
    return false;
}

static bool find_type(pace_ring_type *found, MPI_Datatype type) {
    const MPI_Datatype reals[] = {MPI_FLOAT, MPI_DOUBLE, MPI_REAL, MPI_DOUBLE_PRECISION,
                                  MPI_REAL4, MPI_REAL8};
    const MPI_Datatype integers[] = {MPI_INT,     MPI_LONG,    MPI_LONG_LONG, MPI_INT32_T,
                                     MPI_INT64_T, MPI_INTEGER, MPI_INTEGER4,  MPI_INTEGER8};
    const bool real = is_among(type, reals, PACE_COUNT(reals));
    int size = 0;
    if (real || is_among(type, integers, PACE_COUNT(integers)))
        MPI_Type_size(type, &size);
    *found = real ? (size == 4 ? PACE_RING_FP32 : PACE_RING_FP64)
                  : (size == 4 ? PACE_RING_INT32 : PACE_RING_INT64);
    return size == 4 || size == 8;
}

/* Communicators other than the world often live for one call, which would not repay a ring. */
static void consider_opening(pace_comm_ring *entry, int on_device) {
    if (entry->comm != MPI_COMM_WORLD && entry->offered < 2)
        return;
    PMPI_Allreduce(MPI_IN_PLACE, &on_device, 1, MPI_INT, MPI_MAX, entry->comm);
    if (!on_device)
        pace_comm_ring_open(entry);
}

static bool any_refused(const pace_ring *ring) {
    for (int rank = 0; rank < ring->place.ranks; rank++)
        if (ring->signatures[rank].collective == PACE_RING_REFUSING)
            return true;
    return false;
}

/* Returns false if the call is left to MPI. */
static bool take(int *result, pace_ring_call *call, MPI_Comm comm) {
    pace_comm_ring *entry = pace_comm_ring_for(comm);
    if (!entry)
        return false;
    const bool on_device =
        pace_may_be_on_device(call->input) || pace_may_be_on_device(call->output);
    entry->offered++;
    if (!entry->ring)
        consider_opening(entry, on_device);
    if (!entry->ring || entry->ring->is_shut_down)
        return false;
    if (on_device)
        call->output = NULL; /* which the ring refuses, and tells the others */
    pace_error error;
    const pace_status status = pace_ring_run(entry->ring, call, &error);
    if (status == PACE_ERROR_USAGE || (status == PACE_ERROR_MISMATCH && any_refused(entry->ring)))
        return false;
    entry->taken += status == PACE_OK;
    *result = status == PACE_OK ? MPI_SUCCESS : MPI_ERR_OTHER;
    if (status != PACE_OK) {
        fprintf(stderr, "paceline: MPI_Allreduce: %s\n", error.message);
        MPI_Comm_call_errhandler(comm, *result);
    }
    return true;
}

EXPORTED int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype,
                           MPI_Op op, MPI_Comm comm) {
    if (count >= MIN_BYTES / 8 && comm != MPI_COMM_NULL) {
        pace_ring_call call = {sizeof call, .input = sendbuf == MPI_IN_PLACE ? recvbuf : sendbuf,
                               .output = recvbuf, .count = (size_t)count};
        int result = MPI_SUCCESS;
        if (find_op(&call.op, op) && find_type(&call.type, datatype) &&
            call.count * pace_element_size(call.type) >= MIN_BYTES && take(&result, &call, comm))
            return result;
    }
    return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}

/* Open MPI's Fortran bindings go straight to PMPI_Allreduce; MPICH's come through the above. */
#ifdef OPEN_MPI

extern int mpi_fortran_in_place_ __attribute__((weak)), mpi_fortran_bottom_ __attribute__((weak));

typedef void fortran_allreduce(void *input, void *output, const MPI_Fint *count,
                               const MPI_Fint *type, const MPI_Fint *op, const MPI_Fint *comm,
                               MPI_Fint *result);

/* The first is what `use mpi_f08` calls, and the rest are mpif.h's name as compilers spell it. */
EXPORTED fortran_allreduce ompi_allreduce_f;
EXPORTED __attribute__((alias("ompi_allreduce_f"))) fortran_allreduce mpi_allreduce_,
    mpi_allreduce__, mpi_allreduce, MPI_ALLREDUCE;

static void *from_fortran(void *buffer) {
    if (buffer && buffer == &mpi_fortran_in_place_)
        return MPI_IN_PLACE;
    return buffer == &mpi_fortran_bottom_ ? MPI_BOTTOM : buffer;
}

void ompi_allreduce_f(void *input, void *output, const MPI_Fint *count, const MPI_Fint *type,
                      const MPI_Fint *op, const MPI_Fint *comm, MPI_Fint *result) {
    const int outcome = MPI_Allreduce(from_fortran(input), from_fortran(output), *count,
                                      MPI_Type_f2c(*type), MPI_Op_f2c(*op), MPI_Comm_f2c(*comm));
    if (result)
        *result = outcome;
}

#endif
