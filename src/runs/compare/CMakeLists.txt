target_sources(paceline_objects PRIVATE census.c explain.c filter.c gate.c group.c label.c machine.c
                                        rank.c row.c scaling.c)
