// Implicit steps of diffusion with a random source, whose matrix changes in each.
#include "steps.h"

#include <petsc.h>

static PetscErrorCode assemble(Mat matrix, PetscInt size, double conductivity) {
    PetscInt first, end;
    PetscCall(MatGetOwnershipRange(matrix, &first, &end));
    for (PetscInt row = first; row < end; row++) {
        PetscInt columns[] = {(row + size - 1) % size, row, (row + 1) % size};
        double values[] = {-conductivity, 1 + 2 * conductivity, -conductivity};
        PetscCall(MatSetValues(matrix, 1, &row, 3, columns, values, INSERT_VALUES));
    }
    PetscCall(MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY));
    return MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY);
}

int main(int argc, char **argv) {
    const PetscInt size = 9000;
    Mat matrix;
    Vec field, source;
    KSP solver;
    PetscRandom generator;
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, size, size, 3, NULL, 2,
                           NULL, &matrix));
    PetscCall(MatCreateVecs(matrix, &field, &source));
    PetscCall(PetscRandomCreate(PETSC_COMM_WORLD, &generator));
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &solver));
    PetscCall(KSPSetInitialGuessNonzero(solver, PETSC_TRUE));
    PetscCall(KSPSetFromOptions(solver));
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        PetscCall(assemble(matrix, size, 20 + step));
        PetscCall(VecSetRandom(source, generator));
        PetscCall(VecAXPY(source, 0.9, field));
        PetscCall(KSPSetOperators(solver, matrix, matrix));
        PetscCall(KSPSolve(solver, source, field));
    }
    const double *values;
    PetscInt count;
    PetscCall(VecGetLocalSize(field, &count));
    PetscCall(VecGetArrayRead(field, &values));
    print_result(values, count * sizeof *values);
    PetscCall(VecRestoreArrayRead(field, &values));
    PetscCall(KSPDestroy(&solver));
    PetscCall(MatDestroy(&matrix));
    return PetscFinalize();
}
