target_sources(paceline_objects PRIVATE launch.c line.c measure.c merge.c pattern.c agenda.c relay.c
               request.c results.c series.c stdin.c system.c trial.c verdict.c watch.c words.c)
