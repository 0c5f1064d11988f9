paceline_test(image_formats)
paceline_test(image_damage)
paceline_test(image_resize)
