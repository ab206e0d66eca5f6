; An array keeps its layout if anything could observe that.
; RUN: %ccwrap -passes='ccwrap<pad value=8>' %s -o %t | %reasons
; RUN: %unchanged

target triple = "x86_64-unknown-linux-gnu"

@public = global [4 x [64 x i32]] zeroinitializer
@own = internal thread_local global [4 x [64 x i32]] zeroinitializer
@tall = internal global [1000000 x [2 x i32]] zeroinitializer
@port = internal global [4 x [64 x i32]] zeroinitializer
@source = internal global [4 x [64 x i32]] zeroinitializer
@argument = internal global [4 x [64 x i32]] zeroinitializer
@compared = internal global [4 x [64 x i32]] zeroinitializer
@numbered = internal global [4 x [64 x i32]] zeroinitializer
@returned = internal global [4 x [64 x i32]] zeroinitializer
@either = internal global [4 x [64 x i32]] zeroinitializer
@straddled = internal global [4 x [64 x i32]] zeroinitializer
@flat = internal global [4 x [64 x i32]] zeroinitializer
@divided = internal global [4 x [64 x i32]] zeroinitializer
@shared = internal global [4 x [64 x i32]] zeroinitializer

; CHECK: ; has_none declines pad: it uses no static or local array of arrays
define void @has_none(ptr %a) {
  store i32 0, ptr %a
  ret void
}

; CHECK: ; uses_public declines pad: public is visible to other files
define void @uses_public() {
  store i32 0, ptr @public
  ret void
}

; CHECK: ; uses_thread_local declines pad: own is thread-local or has a section of its own
define void @uses_thread_local() {
  store i32 0, ptr @own
  ret void
}

; CHECK: ; uses_tall declines pad: tall would grow too much
define void @uses_tall() {
  store i32 0, ptr @tall
  ret void
}

; CHECK: ; may_recurse declines pad: a local array would grow too much for a function that may be recursive
define void @may_recurse() {
  %grid = alloca [4 x [16 x i32]]
  store i32 0, ptr %grid
  ret void
}

; CHECK: ; volatile declines pad: port has a volatile or atomic access
define void @volatile() {
  store volatile i32 0, ptr @port
  ret void
}

; CHECK: ; copies declines pad: source is copied in blocks that may cross a row
define void @copies(ptr %out, i64 %n) {
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr @source, i64 %n, i1 false)
  ret void
}

; CHECK: ; passes declines pad: argument is passed to a function
define void @passes(ptr %callee) {
  call void %callee(ptr @argument)
  ret void
}

; CHECK: ; compares declines pad: compared has its address compared
define i1 @compares(ptr %other) {
  %same = icmp eq ptr %other, @compared
  ret i1 %same
}

; CHECK: ; converts declines pad: numbered has its address converted to a number
define i64 @converts() {
  %address = ptrtoint ptr @numbered to i64
  ret i64 %address
}

; CHECK: ; returns declines pad: returned has its address stored or returned
define ptr @returns() {
  ret ptr @returned
}

; CHECK: ; chooses declines pad: either is reached through a pointer that may point elsewhere
define void @chooses(i1 %which, ptr %other) {
  %chosen = select i1 %which, ptr @either, ptr %other
  store i32 0, ptr %chosen
  ret void
}

; CHECK: ; straddles declines pad: straddled has an access that crosses a row
define void @straddles() {
  %last = getelementptr i32, ptr @straddled, i64 63
  store i64 0, ptr %last, align 4
  ret void
}

; CHECK: ; walks_flat declines pad: flat has an access that crosses a row
define void @walks_flat() {
entry:
  br label %each

each:
  %i = phi i64 [ 0, %entry ], [ %i.next, %each ]
  %flat.at = getelementptr inbounds i32, ptr @flat, i64 %i
  store i32 0, ptr %flat.at
  %i.next = add nuw nsw i64 %i, 1
  %i.done = icmp eq i64 %i.next, 256
  br i1 %i.done, label %exit, label %each

exit:
  ret void
}

; CHECK: ; divides declines pad: divided has a subscript that cannot be recomputed
define void @divides(i64 %n, i64 %d) {
  %i = udiv i64 %n, %d
  %divided.at = getelementptr inbounds [64 x i32], ptr @divided, i64 %i, i64 0
  store i32 0, ptr %divided.at
  ret void
}

; CHECK: ; shares declines pad: shared is also used by unplanned
define void @shares() {
  store i32 0, ptr @shared
  ret void
}

define void @unplanned() noinline optnone {
  store i32 1, ptr @shared
  ret void
}
