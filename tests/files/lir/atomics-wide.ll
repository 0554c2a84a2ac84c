; test: compile --target arm --cpu cortex-a9 --prefix ARM
; test: compile --target arm -O0 --prefix ARM
; test: compile --target hexagon --cpu hexagonv67 --prefix HEX
; EXIT: 47

@real = global double 1.5, align 8
@lanes = global <2 x i32> zeroinitializer, align 8
@huge = global i128 18446744073709551615, align 8

; Both words must be moved by one access, whatever their type.
; CHECK-LABEL: read_double:
; ARM-CHECK: ldrexd
; HEX-CHECK: memd
define double @read_double(ptr %p) noinline {
  %value = load atomic double, ptr %p monotonic, align 8
  ret double %value
}

; CHECK-LABEL: write_double:
; ARM-CHECK: strexd
; HEX-CHECK: memd
define void @write_double(ptr %p) noinline {
  store atomic double 2.5, ptr %p monotonic, align 8
  ret void
}

; CHECK-LABEL: copy_lanes:
; ARM-CHECK: ldrexd
; ARM-CHECK: strexd
; HEX-CHECK: memd
; HEX-CHECK: memd
define void @copy_lanes(ptr %to, ptr %from) noinline {
  %value = load atomic <2 x i32>, ptr %from acquire, align 8
  store atomic <2 x i32> %value, ptr %to release, align 8
  ret void
}

; What no instruction can do is left to the library.
; CHECK-LABEL: too_wide:
; CHECK: __atomic_compare_exchange
; CHECK: __atomic_store
define i32 @too_wide(ptr %p) noinline {
  %old = atomicrmw add ptr %p, i128 1 seq_cst, align 8
  %pair = cmpxchg ptr %p, i128 %old, i128 0 seq_cst monotonic, align 8
  %found = extractvalue { i128, i1 } %pair, 0
  %stored = extractvalue { i128, i1 } %pair, 1
  %high = lshr i128 %found, 59
  %kept = select i1 %stored, i128 0, i128 %high
  store atomic i128 %kept, ptr %p release, align 8
  %again = load atomic i128, ptr %p acquire, align 8
  %r = trunc i128 %again to i32
  ret i32 %r
}

define void @__atomic_load(i32 %size, ptr %p, ptr %to, i32 %order) noinline {
  call void @llvm.memcpy.p0.p0.i32(ptr %to, ptr %p, i32 %size, i1 false)
  ret void
}

define void @__atomic_store(i32 %size, ptr %p, ptr %from, i32 %order) noinline {
  call void @llvm.memcpy.p0.p0.i32(ptr %p, ptr %from, i32 %size, i1 false)
  ret void
}

define zeroext i1 @__atomic_compare_exchange(i32 %size, ptr %p, ptr %expected, ptr %desired, i32 %a, i32 %b) noinline {
  %found = load i128, ptr %p, align 8
  %wanted = load i128, ptr %expected, align 8
  %new = load i128, ptr %desired, align 8
  %same = icmp eq i128 %found, %wanted
  %stays = select i1 %same, i128 %new, i128 %found
  store i128 %stays, ptr %p, align 8
  store i128 %found, ptr %expected, align 8
  ret i1 %same
}

define i32 @main() {
  call void @write_double(ptr @real)
  %before = atomicrmw fadd ptr @real, double 4.5 seq_cst
  %greater = atomicrmw fmax ptr @real, double 15.0 seq_cst
  call void @copy_lanes(ptr @lanes, ptr @real)
  %real = call double @read_double(ptr @lanes)
  %a = fptosi double %real to i32
  %b = call i32 @too_wide(ptr @huge)
  %r = add i32 %a, %b
  ret i32 %r
}
