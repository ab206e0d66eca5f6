; `add` holds from the start, and `remove` only after the last pass. A function without steps stays as it is.
; RUN: printf 'added\tadd=minsize\tadd=frame-pointer=none\nremoved\tremove=noinline\n' > %t
; RUN: %ccwrap -ccwrap-steps=%t -passes='default<O2>' %s | FileCheck %s

; CHECK: ; Function Attrs: minsize
; CHECK-NEXT: define void @added({{.*}} [[ADDED:#[0-9]+]]
define void @added() {
  call void @unknown()
  ret void
}

; CHECK-NOT: noinline
; CHECK: define void @removed(
define void @removed() noinline {
  call void @unknown()
  ret void
}

; CHECK-NOT: minsize
; CHECK: define void @plain(
; CHECK-NEXT: call void @removed()
define void @plain() {
  call void @removed()
  ret void
}

declare void @unknown()

; CHECK: attributes [[ADDED]] = {{.*}} "frame-pointer"="none"
