"""The guided walk test."""
