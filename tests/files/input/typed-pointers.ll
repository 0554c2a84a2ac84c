; test: compile --stop-after lower-invoke
; TARGET: hexagon hexagonv66
target triple = "hexagon-unknown-elf"

%struct.list = type { %struct.list*, %struct.item, i32 (%struct.list*, ...)* }
%struct.item = type { i8, [3 x i16], %struct.elsewhere* }

@head = global %struct.list zeroinitializer

define i16 @second(%struct.list** nocapture readonly %at) #0 {
  %list = load %struct.list*, %struct.list** %at, align 4
  %raw = bitcast %struct.list* %list to i8*
  call void @llvm.memset.p0i8.i32(i8* align 4 %raw, i8 0, i32 4, i1 false)
  %got = load i16, i16* getelementptr inbounds (%struct.list, %struct.list* @head, i32 0, i32 1, i32 1, i32 2)
  ret i16 %got
}
; CHECK: %list = load ptr, ptr %at, align 4
; CHECK: load i16, ptr getelementptr (i8, ptr @head, i64 10), align 2

declare void @llvm.memset.p0i8.i32(i8* nocapture writeonly, i8, i32, i1 immarg)
attributes #0 = { argmemonly nounwind "target-cpu"="hexagonv66" }
