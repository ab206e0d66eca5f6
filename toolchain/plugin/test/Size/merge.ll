; Identical functions share a body, except where that could show.
; RUN: printf 'pinned\tdistinct\n' > %t
; RUN: %ccwrap -ccwrap-steps=%t -ccwrap-merge -passes='default<O1>' %s | FileCheck %s

; The body that is left no longer claims what held for only one of the two.
; CHECK-LABEL: define dso_local i32 @first(
; CHECK-NEXT: load i32, ptr %a, align 4{{$}}
define dso_local i32 @first(ptr %a) {
  %x = load i32, ptr %a, !invariant.load !0
  %square = mul i32 %x, %x
  %sum = xor i32 %square, %x
  ret i32 %sum
}

define dso_local i32 @second(ptr %a) {
  %x = load i32, ptr %a, !invariant.load !0
  %square = mul i32 %x, %x
  %sum = xor i32 %square, %x
  ret i32 %sum
}

; CHECK-LABEL: define dso_local i32 @pinned(
; CHECK-NEXT: load i32
define dso_local i32 @pinned(ptr %a) {
  %x = load i32, ptr %a, !invariant.load !0
  %square = mul i32 %x, %x
  %sum = xor i32 %square, %x
  ret i32 %sum
}

; CHECK-LABEL: define dso_local void @names_itself(
; CHECK-NEXT: store volatile ptr @names_itself,
define dso_local void @names_itself(ptr %a) {
  store volatile ptr @names_itself, ptr %a
  store volatile ptr null, ptr %a
  ret void
}

; CHECK-LABEL: define dso_local void @names_itself_too(
; CHECK-NEXT: store volatile ptr @names_itself_too,
define dso_local void @names_itself_too(ptr %a) {
  store volatile ptr @names_itself_too, ptr %a
  store volatile ptr null, ptr %a
  ret void
}

; CHECK-LABEL: define dso_local i32 @second(
; CHECK-NEXT: tail call i32 @first(

!0 = !{}
