//! Assembly and code objects: text or bytes to a model.
