description: A lead, developers, a tester, a reviewer and the specialists that the project calls for
# With no members listed, they are cast from a scan of the project.
