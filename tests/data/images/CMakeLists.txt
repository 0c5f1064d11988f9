foreach(name image_duplicates image_folders image_packs transforms prefetcher)
    paceline_test(${name} sets.c)
endforeach()

# For check_framing.py.
add_executable(frame_images frame_images.c)
target_link_libraries(frame_images PRIVATE paceline_objects)
