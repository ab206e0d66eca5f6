; RUN: %ccwrap -passes='ccwrap<clone value=avx2; pad value=8 in=negates>' %s -o %t \
; RUN:   | %reasons

target triple = "x86_64-unknown-linux-gnu"

@grid = internal global [64 x [64 x float]] zeroinitializer

declare i32 @fesetround(i32)

; CHECK: ; sets declines clone: it sets the floating-point mode; give its loops a function of their own
define float @sets(float %x) {
  call i32 @fesetround(i32 2048)
  %square = fmul float %x, %x
  ret float %square
}

; CHECK: ; calls_it declines clone: it sets the floating-point mode; give its loops a function of their own
define float @calls_it(float %x) {
  %square = call float @sets(float %x)
  %cube = fmul float %square, %x
  ret float %cube
}

; CHECK: ; listed declines clone: it computes in floating point, and its arguments cannot be handed on
define float @listed(float %x, ...) {
  %square = fmul float %x, %x
  ret float %square
}

; CHECK: ; negates declines pad: {{.*}}it negates a product, which the rounding mode could tell
define float @negates(i64 %i, float %x) {
  %at = getelementptr inbounds [64 x [64 x float]], ptr @grid, i64 0, i64 %i, i64 3
  %y = load float, ptr %at
  %product = fmul float %x, %y
  %rest = fsub float %x, %product
  ret float %rest
}
