// A chain of oscillators under CVODE, which keeps its history, its order and a banded Jacobian.
#include "steps.h"

#include <cvode/cvode.h>
#include <nvector/nvector_serial.h>
#include <sunlinsol/sunlinsol_band.h>
#include <sunmatrix/sunmatrix_band.h>

enum { SIZE = 2000 };

static int rate(double time, N_Vector state, N_Vector result, void *forcing) {
    const double *y = N_VGetArrayPointer(state);
    double *change = N_VGetArrayPointer(result);
    for (int i = 0; i < SIZE; i += 2) {
        change[i] = y[i + 1];
        change[i + 1] =
            (1 - y[i] * y[i]) * y[i + 1] - y[i] + 0.1 * (i ? y[i - 2] : *(double *)forcing);
    }
    return 0;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    SUNContext context;
    MUST(SUNContext_Create(SUN_COMM_NULL, &context) == 0);
    N_Vector state = N_VNew_Serial(SIZE, context);
    N_VConst(1 + own_rank(), state);
    double forcing = 0, time = 0;
    void *solver = CVodeCreate(CV_BDF, context);
    SUNMatrix jacobian = SUNBandMatrix(SIZE, 1, 3, context);
    CVodeInit(solver, rate, 0, state);
    CVodeSStolerances(solver, 1e-7, 1e-9);
    CVodeSetUserData(solver, &forcing);
    CVodeSetLinearSolver(solver, SUNLinSol_Band(state, jacobian, context), jacobian);
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        MUST(CVode(solver, 0.2 * (step + 1), state, &time, CV_NORMAL) == CV_SUCCESS);
        forcing = mean(N_VGetArrayPointer(state)[SIZE - 2]);
    }
    print_result(N_VGetArrayPointer(state), SIZE * sizeof(double));
    CVodeFree(&solver);
    return MPI_Finalize();
}
