C     Fixed form, mpif.h, implicit types, blank COMMON and an INCLUDE
C     file beside the source.
C RUN: all-levels --may-fall-back --flags '-std=legacy -w' %t %s
      PROGRAM OLD
      INCLUDE 'mpif.h'
      INCLUDE 'Inputs/common.inc'
      DIMENSION WORK(8)
      EXTERNAL LARGER
      CALL MPI_INIT(IERR)
      CALL MPI_COMM_RANK(MPI_COMM_WORLD, ME, IERR)
      CALL MPI_OP_CREATE(LARGER, .TRUE., MYOP, IERR)
      SUM = ME
C$RESIL LOOP NAME(STEPS)
C$RESIL+ SKIP(WORK)
   10 D O 20, ISTEP = 1,                                                SEQ00010
     &        30
         IF (ISTEP .EQ. 1) LATE = 0
         LATE = LATE + ISTEP
         DO 15 J = 1, 8
   15       WORK(J) = J + LATE
         DO15K=1.5
         SUM = SUM + WORK(3) + DO15K
         CALL MPI_ALLREDUCE(SUM, FIELD(1), 1, MPI_REAL, MYOP,
     &                      MPI_COMM_WORLD, IERR)
         IF (ISTEP .EQ. 25 .AND. 'a string that is long enough to go on
     &to the next line' .NE. 'GO TO 30') GO TO 30
         IF (MOD(ISTEP, 2) .EQ. 0) GOTO 20
         FIELD(2) = FIELD(2) + FIELD(1)
   20 CONTINUE
      PRINT *, 'not reached'
   30 PRINT 40, ME, ISTEP, LATE, FIELD
   40 FORMAT('result', 3I6, 2F12.1)
      CALL MPI_FINALIZE(IERR)
      END

      SUBROUTINE LARGER(A, B, N, KIND)
      INCLUDE 'mpif.h'
      DIMENSION A(N), B(N)
      IF (KIND .NE. MPI_REAL) STOP 3
      B = MAX(A, B)
      END
