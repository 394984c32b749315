"""Does the finding survive other ways of looking at the same rows?"""
