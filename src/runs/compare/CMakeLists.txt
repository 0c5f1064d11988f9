target_sources(paceline_objects PRIVATE explain.c filter.c gate.c group.c label.c rank.c row.c
                                        scaling.c)
