C     Multiplies two matrices with Fortran's loops, then with Tessera
C     from host arrays and from device arrays, and prints the largest
C     and the mean error. With no GPU the device is the CPU.
C
C       tessera-example-gemm
C
C     A sum of K products of numbers under 1 is wrong by less than
C     K*K*EPSILON, whatever its order.
      PROGRAM GEMM
      USE TESSERA
      IMPLICIT NONE
      INTEGER M, N, K
      PARAMETER (M = 301, N = 203, K = 257)
      DOUBLE PRECISION A(M,K), B(K,N), C(M,N), EXPECT(M,N)
      SAVE A, B, C, EXPECT
      TYPE(TESSERA_CONTEXT) CTX
      TYPE(TESSERA_ARRAY) DA, DB, DC
      INTEGER I, J, L, INFO
C
      DO 20 L = 1, K
         A(:,L) = [(SIN(DBLE(I*L)), I = 1, M)]
         B(L,:) = [(COS(DBLE(J + 3*L*L)), J = 1, N)]
   20 CONTINUE
      DO 50 J = 1, N
         DO 40 I = 1, M
            EXPECT(I,J) = 0
            DO 30 L = 1, K
               EXPECT(I,J) = EXPECT(I,J) + A(I,L)*B(L,J)
   30       CONTINUE
   40    CONTINUE
   50 CONTINUE
C
      CALL TESSERA_CREATE(CTX, INFO)
      CALL CHECK(INFO)
      PRINT '(2A)', 'On ', TESSERA_DESCRIPTION(CTX)
C
C     Host arrays are copied for the call.
      CALL TESSERA_GEMM(CTX, A, B, C, INFO)
      CALL CHECK(INFO)
      CALL ERRORS('Host arrays:  ', M*N, K, C, EXPECT)
C
C     Device arrays stay where they are between calls.
      C = 0
      CALL TESSERA_UPLOAD(CTX, DA, A, INFO)
      CALL CHECK(INFO)
      CALL TESSERA_UPLOAD(CTX, DB, B, INFO)
      CALL CHECK(INFO)
      CALL TESSERA_ALLOCATE(CTX, DC, TESSERA_DOUBLE, [M, N], INFO)
      CALL CHECK(INFO)
      CALL TESSERA_GEMM(CTX, DA, DB, DC, INFO)
      CALL CHECK(INFO)
      CALL TESSERA_DOWNLOAD(DC, C, INFO)
      CALL CHECK(INFO)
      CALL ERRORS('Device arrays:', M*N, K, C, EXPECT)
      CALL TESSERA_DESTROY(CTX)
      END
C
      SUBROUTINE CHECK(INFO)
      USE TESSERA
      IMPLICIT NONE
      INTEGER INFO
      IF (INFO .EQ. TESSERA_OK) RETURN
      PRINT '(A)', TESSERA_LAST_ERROR()
      STOP 1
      END
C
      SUBROUTINE ERRORS(LABEL, N, K, C, EXPECT)
      IMPLICIT NONE
      CHARACTER(*) LABEL
      INTEGER N, K
      DOUBLE PRECISION C(N), EXPECT(N)
      PRINT '(2A, ES9.2, A, ES9.2)', LABEL, ' largest error',
     &   MAXVAL(ABS(C - EXPECT)), ', mean', SUM(ABS(C - EXPECT))/N
      IF (.NOT. ALL(ABS(C - EXPECT) .LT. K*K*EPSILON(C))) STOP 1
      END
