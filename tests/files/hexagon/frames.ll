; test: compile
declare void @use(ptr)

; `allocframe` takes at most 16,376 bytes at once.
; CHECK-LABEL: huge:
; CHECK: allocframe(r29,#0)
; CHECK: r29 = add(r29,##-40000)
define void @huge() { ; REMARK: analysis prologepilog: the frame takes 40008 bytes
  %bytes = alloca [40000 x i8]
  call void @use(ptr %bytes)
  ret void
}

; CHECK-LABEL: aligned:
; CHECK: and(r{{[0-9]+}},#-64)
define void @aligned() {
  %bytes = alloca [8 x i8], align 64
  call void @use(ptr %bytes)
  ret void
}

; CHECK-LABEL: dynamic:
; CHECK: r29 = sub(r29,
; CHECK: r0 = add(r30,#-8)
define void @dynamic(i32 %n) {
  %fixed = alloca i64
  %bytes = alloca i8, i32 %n
  call void @use(ptr %bytes)
  call void @use(ptr %fixed)
  ret void
}

define void @too_big() { ; error[unsupported]: a stack frame of more than 1 GiB
  %bytes = alloca [600000000 x i8]
  %more = alloca [600000000 x i8]
  call void @use(ptr %more)
  call void @use(ptr %bytes)
  ret void
}

define void @guarded() sspstrong {
  %bytes = alloca [64 x i8]
  call void @use(ptr %bytes)
  ret void
}
