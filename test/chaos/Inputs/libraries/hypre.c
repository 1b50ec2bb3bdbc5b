// Conjugate gradients with multigrid on a chain, from the last step's answer.
#include "steps.h"

#include <HYPRE.h>
#include <HYPRE_krylov.h>
#include <HYPRE_parcsr_ls.h>

enum { ROWS = 4000 };

static HYPRE_ParVector make_vector(HYPRE_BigInt first, HYPRE_IJVector *vector) {
    HYPRE_ParVector object;
    HYPRE_IJVectorCreate(MPI_COMM_WORLD, first, first + ROWS - 1, vector);
    HYPRE_IJVectorSetObjectType(*vector, HYPRE_PARCSR);
    HYPRE_IJVectorInitialize(*vector);
    HYPRE_IJVectorAssemble(*vector);
    HYPRE_IJVectorGetObject(*vector, (void **)&object);
    return object;
}

static HYPRE_ParCSRMatrix make_matrix(HYPRE_BigInt first) {
    HYPRE_BigInt size = ROWS * rank_count(), last = first + ROWS - 1;
    HYPRE_IJMatrix matrix;
    HYPRE_ParCSRMatrix object;
    HYPRE_IJMatrixCreate(MPI_COMM_WORLD, first, last, first, last, &matrix);
    HYPRE_IJMatrixSetObjectType(matrix, HYPRE_PARCSR);
    HYPRE_IJMatrixInitialize(matrix);
    for (HYPRE_BigInt row = first; row <= last; row++)
        HYPRE_IJMatrixSetValues(matrix, 1, &(HYPRE_Int){3}, &row,
                                (HYPRE_BigInt[]){row, (row + size - 1) % size, (row + 1) % size},
                                (double[]){81, -40, -40});
    HYPRE_IJMatrixAssemble(matrix);
    HYPRE_IJMatrixGetObject(matrix, (void **)&object);
    return object;
}

int main(int argc, char **argv) {
    static double field[ROWS];
    MPI_Init(&argc, &argv);
    HYPRE_Initialize();
    HYPRE_IJVector source, answer;
    HYPRE_BigInt first = ROWS * own_rank();
    HYPRE_ParCSRMatrix matrix = make_matrix(first);
    HYPRE_ParVector right = make_vector(first, &source), left = make_vector(first, &answer);
    HYPRE_Solver solver, multigrid;
    HYPRE_BoomerAMGCreate(&multigrid);
    HYPRE_BoomerAMGSetMaxIter(multigrid, 1);
    HYPRE_BoomerAMGSetTol(multigrid, 0);
    HYPRE_ParCSRPCGCreate(MPI_COMM_WORLD, &solver);
    HYPRE_ParCSRPCGSetPrecond(solver, HYPRE_BoomerAMGSolve, HYPRE_BoomerAMGSetup, multigrid);
#pragma resil loop
    for (int step = 0; step < STEPS; step++) {
        for (int i = 0; i < ROWS; i++)
            field[i] += (first + i * step) % 17;
        HYPRE_IJVectorSetValues(source, ROWS, NULL, field);
        if (step % 7 == 0)
            HYPRE_ParCSRPCGSetup(solver, matrix, right, left);
        MUST(HYPRE_ParCSRPCGSolve(solver, matrix, right, left) == 0);
        HYPRE_IJVectorGetValues(answer, ROWS, NULL, field);
    }
    print_result(field, sizeof field);
    HYPRE_ParCSRPCGDestroy(solver);
    HYPRE_BoomerAMGDestroy(multigrid);
    HYPRE_Finalize();
    return MPI_Finalize();
}
