// A reaction and diffusion under an adaptive time stepper, which calls back with a context that
// lies on main's stack.
#include "steps.h"

#include <petsc.h>

struct model {
    DM grid;
    double growth;
    long evaluations;
};

static PetscErrorCode rate(TS stepper, PetscReal time, Vec state, Vec result, void *context) {
    struct model *model = context;
    Vec local;
    const double *u;
    double *change;
    PetscInt first, count;
    model->evaluations++;
    PetscCall(DMGetLocalVector(model->grid, &local));
    PetscCall(DMGlobalToLocal(model->grid, state, INSERT_VALUES, local));
    PetscCall(DMDAGetCorners(model->grid, &first, NULL, NULL, &count, NULL, NULL));
    PetscCall(DMDAVecGetArrayRead(model->grid, local, &u));
    PetscCall(DMDAVecGetArray(model->grid, result, &change));
    for (PetscInt i = first; i < first + count; i++)
        change[i] = u[i - 1] - 2 * u[i] + u[i + 1] + model->growth * u[i] * (1 - u[i]);
    PetscCall(DMDAVecRestoreArray(model->grid, result, &change));
    PetscCall(DMDAVecRestoreArrayRead(model->grid, local, &u));
    return DMRestoreLocalVector(model->grid, &local);
}

int main(int argc, char **argv) {
    struct model model = {.growth = 0.05};
    Vec state;
    TS stepper;
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(DMDACreate1d(PETSC_COMM_WORLD, DM_BOUNDARY_PERIODIC, 90000, 1, 1, NULL, &model.grid));
    PetscCall(DMSetUp(model.grid));
    PetscCall(DMCreateGlobalVector(model.grid, &state));
    PetscCall(VecSetRandom(state, NULL));
    PetscCall(TSCreate(PETSC_COMM_WORLD, &stepper));
    PetscCall(TSSetDM(stepper, model.grid));
    PetscCall(TSSetType(stepper, TSRK));
    PetscCall(TSSetRHSFunction(stepper, NULL, rate, &model));
    PetscCall(TSSetSolution(stepper, state));
    PetscCall(TSSetMaxTime(stepper, 1e9));
    PetscCall(TSSetExactFinalTime(stepper, TS_EXACTFINALTIME_STEPOVER));
#pragma resil loop
    for (int step = 0; step < STEPS; step++)
        PetscCall(TSStep(stepper));
    double outcome[3] = {(double)model.evaluations};
    PetscCall(TSGetTime(stepper, &outcome[1]));
    PetscCall(VecNorm(state, NORM_2, &outcome[2]));
    print_result(outcome, sizeof outcome);
    PetscCall(TSDestroy(&stepper));
    return PetscFinalize();
}
