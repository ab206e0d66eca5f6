; A function gets no wide copy if anything could tell the two apart.
; RUN: %ccwrap -passes='ccwrap<clone value=avx2>' %s -o %t | %reasons
; RUN: %unchanged

target triple = "x86_64-unknown-linux-gnu"

@taken.avx2 = global i8 0

; CHECK: ; sqrtf declines clone: it stands in for a library function
define float @sqrtf(float %x) {
  ret float %x
}

; CHECK: ; preserves declines clone: it has an unusual calling convention
define preserve_mostcc void @preserves() {
  ret void
}

; CHECK: ; takes_vector declines clone: it takes or returns a vector that AVX would put in other registers
define void @takes_vector(<8 x float> %x) {
  ret void
}

; CHECK: ; patched declines clone: its entry is meant to be patched
define void @patched() "patchable-function-entry"="2" {
  ret void
}

; CHECK: ; taken declines clone: the name for its clone is taken
define void @taken() {
  ret void
}

; CHECK: ; contracts declines clone: your flags leave fusing to the code generator
define float @contracts(float %x) "target-features"="+fma" {
  %square = fmul contract float %x, %x
  ret float %square
}

; CHECK: ; has_label declines clone: its inline assembly has labels, directives or vectors
define void @has_label() {
  call void asm sideeffect "once: nop", ""()
  ret void
}

; CHECK: ; has_directive declines clone: its inline assembly has labels, directives or vectors
define void @has_directive() {
  call void asm sideeffect ".byte 0x90", ""()
  ret void
}

; CHECK: ; has_sse declines clone: its inline assembly has labels, directives or vectors
define void @has_sse() {
  call void asm sideeffect "pxor %xmm0, %xmm0", "~{xmm0}"()
  ret void
}

; CHECK: ; shares_frame declines clone: other functions use its stack frame
define void @shares_frame() {
  %local = alloca i32
  call void (...) @llvm.localescape(ptr %local)
  ret void
}

; CHECK: ; calls_unusual declines clone: it calls a function with an unusual calling convention
define void @calls_unusual(ptr %callee) {
  call preserve_allcc void %callee()
  ret void
}

; CHECK: ; passes_vector declines clone: it passes a vector that AVX would put in other registers
define void @passes_vector(ptr %callee) {
  call void %callee(<8 x float> zeroinitializer)
  ret void
}

declare void @llvm.localescape(...)
