; What the table lacks is named, wherever it stands, and the code is still made.
; test: compile --target hexagon
; test: compile --target arm
; test: compile --target amdgpu

@counter = addrspace(1) global i32 0 "placed-by"="hand" ; warning[unknown-setting]: string attribute `"placed-by"="hand"`

declare void @declared() #1

; CHECK-LABEL: first:
define i32 @first(ptr %p) #0 {
  %x = load i32, ptr %p, !guarded.by !1 ; warning[unknown-setting]: metadata kind `!guarded.by`
  ret i32 %x
}

; CHECK-LABEL: second:
define void @second(i32 "unit"="volt" %x) #0 { ; warning[unknown-setting]: `"unit"="volt"`
  call void @llvm.donothing() [ "watchdog"(i32 %x) ] ; warning[unknown-setting]: operand bundle `watchdog`
  ret void
}

; Two functions share this group, and each fault is told once.
attributes #0 = { nounwind
  quantum ; warning[unknown-setting]: function attribute `quantum`
  "target-features"="+time-travel" ; warning[unknown-setting]: target feature `+time-travel`
}
attributes #1 = { "vendor-abi"="2" } ; warning[unknown-setting]: `"vendor-abi"="2"`

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"Endless Stack", i32 1} ; warning[unknown-setting]: module flag `Endless Stack = 1`
!1 = !{}
