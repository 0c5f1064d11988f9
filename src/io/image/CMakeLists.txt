target_sources(paceline_objects PRIVATE exif.c image.c jpeg.c picture.c png.c resize.c)
