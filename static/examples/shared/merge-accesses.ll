; title: Four stores become one
; look: The bytes of the header are neighbours and aligned, so they are stored as a word. The two loads become one of a pair.
; pass: merge-accesses
; view: passes
target triple = "hexagon"

define i32 @start(ptr noalias %header, ptr %size) {
  %at1 = getelementptr i8, ptr %header, i32 1
  %at2 = getelementptr i8, ptr %header, i32 2
  %at3 = getelementptr i8, ptr %header, i32 3
  store i8 82, ptr %header, align 4
  store i8 73, ptr %at1
  store i8 70, ptr %at2, align 2
  store i8 70, ptr %at3
  %second = getelementptr i32, ptr %size, i32 1
  %width = load i32, ptr %size, align 8
  %height = load i32, ptr %second
  %area = mul i32 %width, %height
  ret i32 %area
}
